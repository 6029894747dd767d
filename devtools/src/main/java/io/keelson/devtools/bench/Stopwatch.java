package io.keelson.devtools.bench;

final class Stopwatch {
    private Stopwatch() {}

    static double seconds(Runnable work) {
        long startNanos = System.nanoTime();
        work.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
