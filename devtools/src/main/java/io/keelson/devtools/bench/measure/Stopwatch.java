package io.keelson.devtools.bench.measure;

public final class Stopwatch {
    private Stopwatch() {}

    public static double seconds(Runnable work) {
        long startNanos = System.nanoTime();
        work.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
