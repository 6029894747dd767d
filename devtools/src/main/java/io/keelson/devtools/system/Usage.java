package io.keelson.devtools.system;

import java.nio.file.Path;
import java.util.regex.Pattern;

/// What a process has used so far, and holds now.
public record Usage(double cpuSeconds, double residentMebibytes, double peakMebibytes, long threads, long descriptors) {
    /// Linux reports times in hundredths of a second, whatever its own tick.
    public static final double TICKS_PER_SECOND = 100;
    // Fields of /proc/PID/stat, counted from the one after the command's name.
    private static final int USER_TICKS = 11;
    private static final int SYSTEM_TICKS = 12;

    public static Usage of(Daemon daemon) {
        daemon.requireRunning();
        Path process =
                Path.of("/proc", Folders.read(daemon.directory().resolve("pid")).orElseThrow());
        String stat = Folders.read(process.resolve("stat")).orElseThrow();
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        String status = Folders.read(process.resolve("status")).orElseThrow();
        return new Usage(
                (Long.parseLong(fields[USER_TICKS]) + Long.parseLong(fields[SYSTEM_TICKS])) / TICKS_PER_SECOND,
                field(status, "VmRSS") / 1024.0,
                field(status, "VmHWM") / 1024.0,
                field(status, "Threads"),
                Folders.list(process.resolve("fd")).size());
    }

    private static long field(String status, String name) {
        return Long.parseLong(Pattern.compile(name + ":\\s*(\\d+)")
                .matcher(status)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
    }
}
