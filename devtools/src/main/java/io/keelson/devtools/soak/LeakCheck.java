package io.keelson.devtools.soak;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Usage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Watches what Keelson's own processes hold, in the calm between faults.
final class LeakCheck {
    private static final Duration PERIOD = Duration.ofSeconds(20);
    private static final Path JCMD = Path.of(System.getProperty("java.home"), "bin", "jcmd");

    private final List<Daemon> daemons;
    private final Map<String, UsageHistory> histories = new TreeMap<>();
    private Duration due = Duration.ZERO;

    LeakCheck(LocalCluster cluster) {
        daemons = cluster.daemons(
                Stream.concat(Stream.of(Home.OPERATOR), Home.NODES.stream()).toList());
    }

    void sample(Duration time) {
        if (time.compareTo(due) < 0) {
            return;
        }
        due = time.plus(PERIOD);
        for (Daemon daemon : daemons) {
            Usage usage = Usage.of(daemon);
            String pid = Folders.read(daemon.directory().resolve("pid")).orElseThrow();
            UsageHistory history = histories.computeIfAbsent(daemon.name() + " (" + pid + ")", UsageHistory::new);
            history.add(new UsageHistory.Sample(
                    time, usage.residentMebibytes(), liveHeapMebibytes(pid), usage.descriptors(), usage.threads()));
        }
    }

    String report() {
        String lines = histories.values().stream()
                .filter(UsageHistory::hasTrend)
                .map(history -> history + "\n")
                .collect(Collectors.joining());
        return histories.values().stream().anyMatch(UsageHistory::isLongEnough)
                ? lines
                : lines
                        + "NOT JUDGED: growth, since no process lived for %d minutes.%n"
                                .formatted(UsageHistory.LONG_ENOUGH.toMinutes());
    }

    void requireNone() {
        List<String> growths =
                histories.values().stream().flatMap(UsageHistory::growths).toList();
        if (!growths.isEmpty()) {
            throw new Failure(String.join("; ", growths));
        }
    }

    /// The last line of a histogram is `Total OBJECTS BYTES`, counted after a full collection.
    private static double liveHeapMebibytes(String pid) {
        String histogram = Command.of(JCMD, "-J-XX:TieredStopAtLevel=1", pid, "GC.class_histogram")
                .run()
                .strip();
        return Double.parseDouble(histogram.substring(histogram.lastIndexOf(' ') + 1)) / (1 << 20);
    }
}
