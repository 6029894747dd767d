package io.keelson.devtools.soak;

import static java.util.Objects.requireNonNull;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.SmallDisk;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/// Damage and lack of space. Damage strikes one replica of a volume whose others are known to be good.
record DiskFaults(Testbed testbed) {
    void rot() {
        Workload workload = testbed.any(testbed.workloads);
        workload.awaitCleanScrub();
        Volume.Replica victim =
                testbed.random.nextBoolean() ? workload.volume.primary() : testbed.any(workload.volume.voters());
        testbed.say("rot in %s on %s", victim.name(), victim.node());
        Path store = victim.store(testbed.cluster.api());
        spoil(store.resolve("data"), 1 + testbed.random.nextInt(200));
        spoil(store.resolve("checksums"), testbed.random.nextInt(5));
        testbed.linger();
        workload.checkAll();
        workload.awaitCleanScrub();
    }

    /// Any of its files, while its agent is down.
    void damageStore() {
        Workload workload = testbed.any(testbed.workloads);
        workload.awaitCleanScrub();
        List<String> killable = testbed.killable(Home.NODES);
        Volume.Replica victim = testbed.any(workload.volume.voters().stream()
                .filter(replica -> killable.contains(replica.node()))
                .toList());
        Path store = victim.store(testbed.cluster.api());
        testbed.kill(List.of(victim.node()));
        List<Path> files = filesIn(store).stream()
                .filter(_ -> testbed.random.nextBoolean())
                .toList();
        testbed.say(
                "damage in %s: %s",
                victim.name(), files.stream().map(store::relativize).toList());
        files.forEach(file -> spoil(file, 1 + testbed.random.nextInt(200)));
        testbed.cluster.startAndAwaitReady(victim.node());
        workload.checkAll();
        workload.awaitCleanScrub();
    }

    /// With one disk full all I/O goes on. With more it may wait.
    void fill() {
        List<String> nodes = Stream.generate(() -> testbed.any(Home.NODES))
                .limit(testbed.any(List.of(1, 1, 6)))
                .distinct()
                .toList();
        testbed.say("fill the disks of %s", nodes);
        List<SmallDisk> disks = nodes.stream()
                .map(node -> requireNonNull(testbed.disks.get(node)))
                .toList();
        disks.forEach(SmallDisk::fill);
        testbed.linger();
        if (nodes.size() == 1) {
            testbed.awaitProgressBesides(List.of());
        }
        testbed.linger();
        disks.forEach(SmallDisk::deleteFiller);
    }

    /// No fault, but where descriptors, threads and memory are most easily left behind.
    void useAndDeleteVolume() {
        testbed.say("use and delete a volume");
        String spec = "{size: %d, replicas: 4, attachTo: %s}".formatted(Testbed.VOLUME_BYTES, testbed.any(Home.NODES));
        Volume volume = Volume.create(testbed.cluster.api(), "short-lived", spec);
        var workload = new Workload(volume, testbed.random.nextLong());
        workload.checkAll();
        workload.stop();
        volume.delete();
    }

    private static List<Path> filesIn(Path store) {
        return Folders.unchecked(() -> {
            try (Stream<Path> paths = Files.walk(store)) {
                return paths.filter(Files::isRegularFile).sorted().toList();
            }
        });
    }

    private void spoil(Path file, int places) {
        Folders.unchecked(() -> {
            try (var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
                long room = channel.size() - Long.BYTES;
                for (int left = places; left > 0 && room > 0; left--) {
                    // Squared, since many files are in use only at their start.
                    long offset = (long) (room * Math.pow(testbed.random.nextDouble(), 2));
                    channel.write(ByteBuffer.allocate(Long.BYTES).putLong(0, testbed.random.nextLong()), offset);
                }
                return file;
            }
        });
    }
}
