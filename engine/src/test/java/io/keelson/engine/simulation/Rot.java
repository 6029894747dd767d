package io.keelson.engine.simulation;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.repair.ScrubProgress;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.Scrubs;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.simulation.fake.Scheduler;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/// Changes the bytes of a store's files behind its back.
final class Rot implements Watcher {
    private static final List<String> FILE_KINDS =
            List.of("/wal/", "/wal/", "/wal-end", "/superblock.", "/checkpoint.", "/map", "/changes/");
    private static final int MAX_SCRUBS = 4;

    private final SimulatedCluster cluster;
    private final Scheduler dice;
    private final Losses losses;
    /// Damage to any file but the blocks' may cost a store, so it counts as the loss of that machine's disk.
    private final Set<String> expendable = new TreeSet<>();

    private final List<Runnable> undoings = new ArrayList<>();
    private final Set<String> nodesWithBadBlocks = new HashSet<>();
    private final boolean spreads;

    Rot(SimulatedCluster cluster, Losses losses) {
        this.cluster = cluster;
        this.dice = cluster.scheduler();
        this.losses = losses;
        this.spreads = dice.oneIn(2);
        cluster.watch(this);
    }

    /// In half of all runs only one machine's blocks rot, so that no error is excused.
    void inBlocks(Machine machine) {
        Machine victim = spreads || nodesWithBadBlocks.isEmpty()
                ? machine
                : cluster.machine(nodesWithBadBlocks.iterator().next());
        FakeDisk disk = victim.disk();
        int oneIn = dice.pick(List.of(1, 3, 8));
        for (String data : disk.files("stores").stream()
                .filter(path -> path.endsWith("/data"))
                .toList()) {
            String checksums = data.replaceFirst("data$", "checksums");
            for (int block : validBlocks(disk.content(data), disk.content(checksums))) {
                if (dice.oneIn(oneIn)) {
                    nodesWithBadBlocks.add(victim.name());
                    cluster.rot().blockRotted(victim.name());
                    switch (dice.random().nextInt(4)) {
                        case 0 -> disk.flipBit(checksums, block * Integer.BYTES);
                        case 1 -> disk.breakSector(data, (long) block * BLOCK_BYTES);
                        default -> disk.overwrite(data, (long) block * BLOCK_BYTES, garbage(8));
                    }
                }
            }
        }
    }

    void inFiles(Machine victim) {
        if (expendable.isEmpty() && !losses.wipeIfCovered(victim).isEmpty()) {
            cluster.api().authority().members().stream()
                    .filter(member -> member.node().equals(victim.name()))
                    .forEach(member -> expendable.add(member.replica()));
        }
        for (String replica : expendable) {
            String kind = dice.pick(FILE_KINDS);
            FakeDisk disk = cluster.machineOf(replica).disk();
            // Two blows could wipe out all trace of the last group, sooner than the mark outside the WAL knows of it.
            boolean log = kind.equals("/wal/");
            List<String> files = disk.files("stores").stream()
                    .filter(path -> path.contains("/" + replica + "_")
                            && path.contains(kind)
                            && !(log && cluster.rot().hasBadLog(replica)))
                    .filter(_ -> !dice.oneIn(3))
                    .toList();
            for (String path : files) {
                cluster.rot().fileRotted(replica, log);
                damage(disk, path);
            }
        }
    }

    /// The promise does not cover a volume whose only voter has lost its store, so that rot is taken back.
    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        if (!expendable.isEmpty() && expendable.containsAll(authority.voters())) {
            undoings.forEach(Runnable::run);
            expendable.clear();
        }
    }

    /// Scrubs until all rot is gone, and overwrites what has no good copy.
    void heal(Runnable converge) {
        for (int scrubs = 0; !cluster.rot().isEmpty(); scrubs++) {
            Violation.unless(scrubs < MAX_SCRUBS, "the scrubs never saw every replica");
            dice.runUntil(Duration.ofMinutes(30), dice::idle);
            ScrubProgress end = new Scrubs(cluster).run(ScrubProgress.START);
            if (end.lostBlocks() > 0) {
                cluster.client().orElseThrow().write(cluster.cells().all());
            }
            converge.run();
            if (end.state() == ScrubProgress.State.FINISHED && end.gap().isEmpty()) {
                return;
            }
        }
    }

    private void damage(FakeDisk disk, String path) {
        byte[] before = disk.content(path);
        int used = before.length;
        while (used > 0 && before[used - 1] == 0) {
            used--;
        }
        if (used > 0) {
            // Headers are where pages begin.
            int offset =
                    dice.oneIn(2) ? dice.random().nextInt(used) : dice.random().nextInt(used) / PAGE_BYTES * PAGE_BYTES;
            byte[] garbage = garbage(Math.min(8, before.length - offset));
            int end = offset + garbage.length;
            disk.overwrite(path, offset, garbage);
            undoings.add(() -> {
                byte[] now = disk.files(path).isEmpty() ? new byte[0] : disk.content(path);
                if (now.length >= end && Arrays.equals(now, offset, end, garbage, 0, garbage.length)) {
                    disk.overwrite(path, offset, Arrays.copyOfRange(before, offset, end));
                }
            });
        }
    }

    /// Those that match their checksums have been applied. Rot in any other would be rot in the WAL.
    private static int[] validBlocks(byte[] data, byte[] checksums) {
        int[] actual = Blocks.checksums(Unpooled.wrappedBuffer(data));
        return IntStream.range(0, Math.min(actual.length, checksums.length / Integer.BYTES))
                .filter(block -> actual[block] == ByteBuffer.wrap(checksums).getInt(block * Integer.BYTES))
                .toArray();
    }

    private byte[] garbage(int length) {
        var bytes = new byte[length];
        dice.random().nextBytes(bytes);
        return bytes;
    }
}
