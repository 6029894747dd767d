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
record DiskFaults(Testbed site) {
    void rot() {
        Workload tenant = site.any(site.tenants);
        tenant.awaitCleanScrub();
        Volume.Replica victim = site.random.nextBoolean() ? tenant.volume.primary() : site.any(tenant.volume.voters());
        site.say("rot in %s on %s", victim.name(), victim.node());
        Path store = victim.store(site.cluster.api());
        spoil(store.resolve("data"), 1 + site.random.nextInt(200));
        spoil(store.resolve("checksums"), site.random.nextInt(5));
        site.linger();
        tenant.checkAll();
        tenant.awaitCleanScrub();
    }

    /// Any of its files, while its agent is down.
    void damageStore() {
        Workload tenant = site.any(site.tenants);
        tenant.awaitCleanScrub();
        List<String> mortal = site.mortal(Home.NODES);
        Volume.Replica victim = site.any(tenant.volume.voters().stream()
                .filter(replica -> mortal.contains(replica.node()))
                .toList());
        Path store = victim.store(site.cluster.api());
        site.kill(List.of(victim.node()));
        List<Path> files =
                filesIn(store).stream().filter(_ -> site.random.nextBoolean()).toList();
        site.say(
                "damage in %s: %s",
                victim.name(), files.stream().map(store::relativize).toList());
        files.forEach(file -> spoil(file, 1 + site.random.nextInt(200)));
        site.cluster.startAndAwaitReady(victim.node());
        tenant.checkAll();
        tenant.awaitCleanScrub();
    }

    /// With one disk full all I/O goes on. With more it may wait.
    void fill() {
        List<String> nodes = Stream.generate(() -> site.any(Home.NODES))
                .limit(site.any(List.of(1, 1, 6)))
                .distinct()
                .toList();
        site.say("fill the disks of %s", nodes);
        List<SmallDisk> disks =
                nodes.stream().map(node -> requireNonNull(site.disks.get(node))).toList();
        disks.forEach(SmallDisk::fill);
        site.linger();
        if (nodes.size() == 1) {
            site.awaitProgressBesides(List.of());
        }
        site.linger();
        disks.forEach(SmallDisk::deleteFiller);
    }

    /// No fault, but where descriptors, threads and memory are most easily left behind.
    void useAndDeleteVolume() {
        site.say("use and delete a volume");
        String spec = "{size: %d, replicas: 4, attachTo: %s}".formatted(Testbed.VOLUME_BYTES, site.any(Home.NODES));
        Volume volume = Volume.create(site.cluster.api(), "short-lived", spec);
        var tenant = new Workload(volume, site.random.nextLong());
        tenant.checkAll();
        tenant.stop();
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
                    long offset = (long) (room * Math.pow(site.random.nextDouble(), 2));
                    channel.write(ByteBuffer.allocate(Long.BYTES).putLong(0, site.random.nextLong()), offset);
                }
                return file;
            }
        });
    }
}
