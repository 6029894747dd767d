package io.keelson.devtools.bench.systems;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.system.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;

/// What one disk allows each of three logs that sync every batch: the ceiling for jobs a, c and f.
public record DiskLimit(Fio fio, Path directory) {
    public static final String NAME = "disk limit";
    private static final int LOGS = 3;
    private static final int LOG_MEBIBYTES = 256;
    private static final Map<Job, String> BATCH = Map.of(Job.A, "4k", Job.C, "128k", Job.F, "8m");

    public static boolean bounds(Job job) {
        return BATCH.containsKey(job);
    }

    public Fio.Result measure(Job job) {
        IntStream.range(0, LOGS)
                .mapToObj(log -> directory.resolve("log." + log + ".0"))
                .filter(Files::notExists)
                .forEach(file -> Workspace.writeOut(file, LOG_MEBIBYTES));
        Command logs = Command.of("--name=log", "--directory=" + directory)
                .with("--numjobs=" + LOGS, "--size=" + LOG_MEBIBYTES + "m", "--rw=write", "--bs=" + BATCH.get(job))
                .with("--direct=1", "--sync=dsync", "--time_based", "--group_reporting", "--lat_percentiles=1");
        int requestBytes = job.equals(Job.F) ? Fio.MEBIBYTE : Fio.BLOCK_BYTES;
        return fio.measure(logs, job, result -> Fio.total(result, "bw_bytes") / LOGS / requestBytes);
    }
}
