package io.keelson.devtools.soak;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.PeerRelay;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.SmallDisk;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/// The soak's own cluster, with its disks, relay and clients. It is removed when the run ends, by Ctrl-C too.
final class Testbed implements AutoCloseable {
    static final int VOLUME_BYTES = 32 << 20;

    private static final int DISK_MEBIBYTES = 768;

    final Random random;
    final LocalCluster cluster;
    final PeerRelay relay;
    final Map<String, SmallDisk> disks = new ConcurrentHashMap<>();
    final List<Workload> workloads = new CopyOnWriteArrayList<>();

    /// Processes that are frozen where others are killed, so that they live long enough to show growth.
    private final Set<String> spared = new HashSet<>();

    private long startNanos = System.nanoTime();
    private volatile boolean closed;

    Testbed(Path parent, Random random) {
        this.random = random;
        Path home = Folders.unchecked(() -> Files.createTempDirectory(Folders.create(parent), "soak"));
        cluster = new LocalCluster(new Home(home), List.of(), _ -> {});
        relay = cluster.relay();
        spared.add(any(Home.NODES));
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    /// Each node has a client beside its primary, and one client has no replica on its node.
    void start() {
        if (SmallDisk.canMount()) {
            Home.NODES.forEach(
                    node -> disks.put(node, new SmallDisk(cluster.home().data(node), "ext4", DISK_MEBIBYTES)));
        }
        cluster.up();
        var volumes = new ArrayList<Volume>();
        for (String node : Home.NODES) {
            volumes.add(Volume.create(
                    cluster.api(), "on-" + node, "{size: %d, attachTo: %s}".formatted(VOLUME_BYTES, node)));
        }
        volumes.add(Volume.attachedRemotely(cluster.api(), "remote", VOLUME_BYTES));
        volumes.forEach(volume -> workloads.add(new Workload(volume, random.nextLong())));
        awaitRecovery();
        startNanos = System.nanoTime();
        say("running; %s is never killed", spared.iterator().next());
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is Error Prone's own.
    void say(String format, Object... arguments) {
        Duration time = elapsed();
        System.out.printf("%3d:%02d %s%n", time.toMinutes(), time.toSecondsPart(), format.formatted(arguments));
    }

    <T> T any(List<T> options) {
        return options.get(random.nextInt(options.size()));
    }

    void spareTheOperator() {
        spared.add(Home.OPERATOR);
    }

    List<String> killable(List<String> processes) {
        return processes.stream().filter(name -> !spared.contains(name)).toList();
    }

    void kill(List<String> processes) {
        say("kill %s", processes);
        Daemon.killTogether(cluster.daemons(processes));
        workloads.stream().filter(workload -> processes.contains(workload.node)).forEach(Workload::agentWasKilled);
    }

    /// Lets a fault last. Short ones end before anybody notices, or in the middle of the reaction.
    void linger() {
        Await.pause(Duration.ofMillis(random.nextInt(random.nextBoolean() ? 2500 : 10_000)));
    }

    /// I/O must go on, but for the clients on `nodes`.
    void awaitProgressBesides(List<String> nodes) {
        workloads.stream().filter(workload -> !nodes.contains(workload.node)).forEach(Workload::awaitProgress);
    }

    /// With no fault left, every process must be running, every volume healthy, and every byte right.
    void awaitRecovery() {
        workloads.forEach(Workload::awaitProgress);
        cluster.daemons(Home.PROCESSES).forEach(Daemon::requireRunning);
        workloads.forEach(workload -> workload.volume.awaitHealthy());
        workloads.forEach(Workload::checkAll);
        // As a person would: a retired store is kept, and takes its node's place for the next replacement.
        cluster.api().list(Kind.REPLICA).stream()
                .filter(replica -> replica.phase().equals("Retired"))
                .forEach(replica -> cluster.api().delete(Kind.REPLICA, replica.name()));
    }

    /// A primary reads from its own store alone, so promoting each voter in turn shows what each holds.
    void checkEveryReplica() {
        say("reading every replica");
        for (Workload workload : workloads) {
            workload.awaitCleanScrub();
            for (Volume.Replica replica : workload.volume.voters()) {
                workload.volume.promote(replica);
                workload.checkAll();
            }
        }
        awaitRecovery();
    }

    String summary() {
        return workloads.stream().map(Workload::summary).collect(Collectors.joining("\n", "", "\n"));
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public synchronized void close() {
        closed = true;
        workloads.forEach(Workload::stop);
        cluster.down();
        relay.close();
        disks.values().forEach(SmallDisk::close);
        cluster.discard();
    }
}
