package io.keelson.e2e.bench;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.e2e.system.Command;
import io.keelson.e2e.system.Folders;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/// What one disk allows each of three logs that sync every batch: the ceiling for jobs a, c and f.
final class DiskLimit {
    private static final int LOGS = 3;
    private static final int LOG_MEBIBYTES = 256;
    private static final Map<Job, String> BATCH = Map.of(Job.A, "4k", Job.C, "128k", Job.F, "8m");

    private final Fio fio;
    private final Path directory;

    DiskLimit(Fio fio) {
        this.fio = fio;
        directory = Folders.create(fio.scratch().resolve("limit"));
        for (int log = 0; log < LOGS; log++) {
            Workshop.writeOut(directory.resolve("log." + log + ".0"), LOG_MEBIBYTES);
        }
    }

    Optional<Fio.Result> measure(Job job) {
        return Optional.ofNullable(BATCH.get(job)).map(batch -> {
            JsonNode result = fio.run(fio.timed(Command.of("--name=log", "--directory=" + directory))
                    .with("--numjobs=" + LOGS, "--size=" + LOG_MEBIBYTES + "m", "--rw=write", "--bs=" + batch)
                    .with("--direct=1", "--sync=dsync", "--time_based", "--group_reporting", "--lat_percentiles=1"));
            double bytesPerSecond = Fio.total(result, "bw_bytes") / LOGS;
            return new Fio.Result(
                    bytesPerSecond / (job.isSequential() ? Fio.MEBIBYTE : Fio.BLOCK_BYTES),
                    Fio.p99Micros(result, "write"));
        });
    }
}
