package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/// What recovery sends, on a volume of 1 GiB. No clock is involved, so the tests hold these figures too.
public record RecoveryCost(LocalCluster cluster, Volume volume) {
    public static final long VOLUME_BYTES = Fio.VOLUME_BYTES;
    public static final double DELTA_LIMIT = 1.1;
    public static final double RESENT_LIMIT = 0.05;
    private static final long REWRITTEN_BYTES = 6L << 30;
    private static final long CHANGED_BYTES = 32L * Fio.MEBIBYTE;
    private static final int PIECE_BYTES = 64 << 10;
    private static final double KILL_AT = 0.8;

    public void fill() {
        write(VOLUME_BYTES, Fio.MEBIBYTE, index -> index * Fio.MEBIBYTE);
    }

    /// The bytes of a delta over the bytes that changed, after many rewrites of pieces spread over the volume.
    public double deltaOverChanged() {
        Replica follower = volume.followers().getFirst();
        // What it has yet to settle of earlier writes would be sent too, and is not what is measured here.
        Path wal = follower.store(volume.api()).resolve("wal");
        Await.until("the follower to checkpoint", () -> Folders.list(wal).isEmpty());
        cluster.daemon(follower.node()).kill();
        long pieces = CHANGED_BYTES / PIECE_BYTES;
        write(REWRITTEN_BYTES, PIECE_BYTES, index -> index % pieces * (VOLUME_BYTES / pieces) + Fio.BLOCK_BYTES);
        cluster.start(follower.node());
        Resource session = volume.awaitCompleted(follower, "Rebuild");
        volume.awaitHealthy();
        return (double) session.number("/status/bytesSent") / CHANGED_BYTES;
    }

    /// The bytes that a rebuild sends again, over those that it had done when its learner was killed.
    public double resentOverDone() {
        Replica old = volume.followers().getFirst();
        Replica learner = volume.replace(old, volume.name() + "-resumed");
        Path blocks = learner.store(volume.api()).resolve("data");
        // A Session is updated once a second, which is too coarse: the data file's size shows the progress.
        Await.until("the rebuild to be at 80%", () -> Folders.usedBytes(blocks) >= KILL_AT * VOLUME_BYTES);
        cluster.daemon(learner.node()).kill();
        long done = Folders.usedBytes(blocks);
        cluster.start(learner.node());
        Resource resumed = volume.awaitCompleted(learner, "Rebuild");
        volume.awaitHealthyWithout(old);
        if (volume.sessions(learner).stream()
                .noneMatch(session -> session.phase().equals("Failed"))) {
            throw new Failure("The rebuild ended before it could be killed.");
        }
        return (double) (done + resumed.number("/status/bytesSent") - VOLUME_BYTES) / done;
    }

    private void write(long totalBytes, int length, LongUnaryOperator offsetOfWrite) {
        ByteBuffer data = Load.randomData(length);
        var writes = LongStream.range(0, totalBytes / length)
                .mapToObj(index -> Request.write(offsetOfWrite.applyAsLong(index), data));
        NbdClient.streamTo(volume.uri(), writes, 8 * Fio.MEBIBYTE / length, () -> {});
    }
}
