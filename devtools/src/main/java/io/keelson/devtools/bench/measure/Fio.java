package io.keelson.devtools.bench.measure;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;

/// Runs fio on a volume, which an "engine" (a list of fio's options) says how to reach.
public record Fio(Path scratch, Duration ramp, Duration runtime, long sizeBytes) {
    public static final int BLOCK_BYTES = 4096;
    public static final int MEBIBYTE = 1 << 20;
    public static final long VOLUME_BYTES = 1L << 30;
    public static final int VOLUME_BLOCKS = (int) (VOLUME_BYTES / BLOCK_BYTES);
    private static final long TRACE_WRITES_PER_SECOND = 200_000;

    /// @param rate in the job's unit
    /// @param cpuMicros of the whole machine, for each request
    public record Result(double rate, double p99Micros, double cpuMicros) {}

    /// With no ramp.
    public Fio lasting(Duration duration) {
        return new Fio(scratch, Duration.ZERO, duration, sizeBytes);
    }

    public Fio over(long bytes) {
        return new Fio(scratch, ramp, runtime, bytes);
    }

    public static List<String> nbd(String uri) {
        return List.of("--ioengine=nbd", "--uri=" + uri, "--filename=vol");
    }

    public void fill(List<String> engine) {
        run(on(engine).with("--rw=write", "--bs=1m", "--iodepth=8", "--refill_buffers", "--end_fsync=1"));
    }

    /// Load of every kind, so that the JVMs have compiled their paths before they are measured.
    public void warmUp(List<String> engine, int seconds) {
        List<Job> jobs = List.of(Job.C, Job.D, Job.F, Job.H, Job.A);
        if (seconds > 0) {
            Fio each = over(VOLUME_BYTES).lasting(Duration.ofSeconds(seconds).dividedBy(jobs.size()));
            jobs.forEach(job -> each.measure(engine, job));
        }
    }

    /// Writes every other block.
    public void fillAlternately(List<String> engine) {
        run(on(engine).with("--rw=write:4k", "--bs=4k", "--iodepth=32", "--io_size=" + VOLUME_BYTES / 2));
    }

    public void changeOnePercent(List<String> engine) {
        run(on(engine).with("--rw=randwrite", "--bs=4k", "--iodepth=32", "--number_ios=" + VOLUME_BLOCKS / 100));
    }

    public Result measure(List<String> engine, Job job) {
        return measure(
                on(engine).withAll(job.options()).with(job.equals(Job.B) ? "--read_iolog=" + trace() : "--time_based"),
                job,
                Fio::requestsPerSecond);
    }

    /// With no ramp, and ending early once it has moved as many bytes as the volume has.
    public Result measureOnePass(List<String> engine, Job job) {
        return lasting(runtime).measure(on(engine).withAll(job.options()), job, Fio::requestsPerSecond);
    }

    /// Job a's p99 is that of the write plus that of the flush, which fio cannot pair. Job h's is the worse of two.
    public Result measure(Command fio, Job job, ToDoubleFunction<JsonNode> rateOf) {
        try (var load = new MachineLoad()) {
            JsonNode result = run(timed().withAll(fio.words())).get(0);
            long millis = Math.max(
                    result.at("/read/runtime").asLong(),
                    result.at("/write/runtime").asLong());
            double cores = load.coresInLast(Duration.ofMillis(millis));
            double rate = rateOf.applyAsDouble(result);
            double p99 = Math.max(p99Micros(result, "read"), p99Micros(result, "write"));
            return new Result(rate, p99 + (job.equals(Job.A) ? p99Micros(result, "sync") : 0), cores * 1e6 / rate);
        }
    }

    /// The job on all volumes at once, and the rate of each.
    public List<Double> ratesTogether(List<List<String>> engines, Job job) {
        Command all = timed();
        for (List<String> engine : engines) {
            all = all.withAll(on(engine).words()).withAll(job.options()).with("--time_based");
        }
        return run(all).valueStream().map(Fio::requestsPerSecond).toList();
    }

    /// Before the first job's name, these hold for all jobs.
    private Command timed() {
        return Command.of("--ramp_time=" + ramp.toMillis() + "ms", "--runtime=" + runtime.toMillis() + "ms");
    }

    /// The report of each job.
    private JsonNode run(Command fio) {
        Path output = scratch.resolve("fio.json");
        Command.of("fio", "--output-format=json", "--output=" + output)
                .withAll(fio.words())
                .run();
        return Resource.parse(Folders.read(output).orElseThrow()).json().path("jobs");
    }

    private static double requestsPerSecond(JsonNode result) {
        return total(result, "iops");
    }

    public static double total(JsonNode result, String field) {
        return result.at("/read/" + field).asDouble()
                + result.at("/write/" + field).asDouble();
    }

    private static double p99Micros(JsonNode result, String direction) {
        return result.at("/" + direction + "/lat_ns/percentile/99.000000").asDouble() / 1000;
    }

    private Command on(List<String> engine) {
        return Command.of("--name=job")
                .withAll(engine)
                .with("--size=" + sizeBytes, "--thread", "--invalidate=0")
                .with("--randrepeat=0", "--norandommap", "--lat_percentiles=1");
    }

    /// At depth 32, fio's `--fsync=32` sends a burst of flushes where one is due, so job b replays a trace.
    private Path trace() {
        Path file = scratch.resolve("trace");
        if (Files.exists(file)) {
            return file;
        }
        var trace = new StringBuilder("fio version 2 iolog\nvol add\nvol open\n");
        var random = new Random(0);
        for (long count = 1; count <= ramp.plus(runtime).toSeconds() * TRACE_WRITES_PER_SECOND; count++) {
            long offset = (long) random.nextInt(VOLUME_BLOCKS) * BLOCK_BYTES;
            trace.append("vol write ").append(offset).append(" 4096\n");
            trace.append(count % 32 == 0 ? "vol sync 0 0\n" : "");
        }
        Folders.write(file, trace.toString());
        Command.of("sync", file).run();
        return file;
    }
}
