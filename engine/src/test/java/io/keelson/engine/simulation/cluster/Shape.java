package io.keelson.engine.simulation.cluster;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.plan.PlannerSettings;
import io.keelson.engine.flow.ReplicationSettings;
import io.keelson.engine.node.NodeSettings;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.format.StoreFormat;
import java.time.Duration;
import java.util.List;

/// The sizes and speeds of one simulated world. All are tiny, so that a few writes fill a WAL and force a rebuild.
///
/// @param interleaveOneIn other events run inside one in so many disk calls; 0 for none
public record Shape(
        int nodes,
        int replicas,
        int operators,
        int blocks,
        NodeSettings node,
        PlannerSettings planner,
        Latency diskLatency,
        Latency liveLatency,
        Latency bulkLatency,
        Latency apiLatency,
        int interleaveOneIn) {

    private static final Duration OPEN_TIMEOUT = Duration.ofSeconds(10);

    public static Shape random(Scheduler dice) {
        return random(
                dice, dice.pick(List.of(1, 2, 3, 3, 3, 3, 3, 4, 5)), dice.oneIn(3), dice.pick(List.of(0, 0, 16, 200)));
    }

    /// Three replicas, two spare nodes, and no WAL kept for a replica that is away.
    public static Shape forPlots(Scheduler dice) {
        return random(dice, 3, true, 0);
    }

    private static Shape random(Scheduler dice, int replicas, boolean extraNode, int retentionBlocks) {
        Duration nodeTimeout = Duration.ofSeconds(dice.pick(List.of(8, 600)));
        return new Shape(
                Math.max(3, replicas + 1) + (extraNode ? 1 : 0),
                replicas,
                dice.pick(List.of(1, 2)),
                dice.pick(List.of(8, 16, 32, 48)),
                new NodeSettings(randomStore(dice, retentionBlocks), randomReplication(dice)),
                new PlannerSettings(OPEN_TIMEOUT, nodeTimeout, 200),
                randomLatency(dice, 100, 2_000),
                randomLatency(dice, 100, 2_000),
                randomLatency(dice, 200, 20_000),
                randomLatency(dice, 1_000, 30_000),
                dice.pick(List.of(0, 4, 16)));
    }

    /// For scripted stories: nothing is slow, and a gap of up to 32 blocks can be caught up from the WAL.
    public static Shape calm(int replicas) {
        Latency quick = Latency.upTo(Duration.ofMillis(1));
        return new Shape(
                replicas + 2,
                replicas,
                2,
                64,
                new NodeSettings(store(4, 16, 4, 16, 64, 4, 20, 2000), replication(16, 32, 4, 2, 10, 4)),
                new PlannerSettings(OPEN_TIMEOUT, Duration.ofMinutes(10), 200),
                quick,
                quick,
                quick,
                quick,
                0);
    }

    public long sizeBytes() {
        return (long) blocks * BLOCK_BYTES;
    }

    private static StoreSettings randomStore(Scheduler dice, int retentionBlocks) {
        return store(
                dice.pick(List.of(2, 4)),
                dice.pick(List.of(10, 16)),
                dice.pick(List.of(1, 2, 8)),
                dice.pick(List.of(2, 8, 32)),
                retentionBlocks,
                dice.pick(List.of(2, 4, 16)),
                dice.pick(List.of(1, 20)),
                dice.pick(List.of(100, 2000)));
    }

    private static StoreSettings store(
            int chunkBlocks,
            int segmentBlocks,
            int applyBlocks,
            long checkpointBlocks,
            long retentionBlocks,
            int ranges,
            int settleMillis,
            int idleMillis) {
        return new StoreSettings(
                StoreFormat.CURRENT,
                chunkBlocks,
                segmentBlocks * BLOCK_BYTES,
                2,
                applyBlocks * BLOCK_BYTES,
                checkpointBlocks * BLOCK_BYTES,
                retentionBlocks * BLOCK_BYTES,
                ranges,
                Duration.ofMillis(settleMillis),
                Duration.ofMillis(idleMillis));
    }

    private static ReplicationSettings randomReplication(Scheduler dice) {
        int clientBlocks = dice.pick(List.of(2, 8, 32));
        return replication(
                clientBlocks,
                clientBlocks * dice.pick(List.of(3, 8)) / 2,
                dice.pick(List.of(1, 2, 8)),
                dice.pick(List.of(1, 2, 6)),
                dice.pick(List.of(1, 10)),
                2);
    }

    private static ReplicationSettings replication(
            int clientBlocks, int liveBlocks, int frameBlocks, int frames, int noticeMillis, int deadlineSeconds) {
        ReplicationSettings shipped = ReplicationSettings.defaults();
        return new ReplicationSettings(
                clientBlocks * BLOCK_BYTES,
                liveBlocks * BLOCK_BYTES,
                frameBlocks * BLOCK_BYTES,
                frames,
                shipped.maxRebuilds(),
                Duration.ofMillis(noticeMillis),
                shipped.retryDelay(),
                shipped.absentDelay(),
                shipped.connectDelay(),
                Duration.ofSeconds(deadlineSeconds));
    }

    private static Latency randomLatency(Scheduler dice, int quickMicros, int slowMicros) {
        Latency usual = Latency.upTo(Duration.ofNanos(1000L * dice.pick(List.of(quickMicros, slowMicros))));
        return usual.sometimes(dice.pick(List.of(0, 20, 200)), Duration.ofNanos(50_000L * slowMicros));
    }
}
