package io.keelson.engine.block;

import io.netty.buffer.ByteBuf;
import java.util.List;

/// What a rebuild does about snapshots (R13). The learner ends up with those of `kept` and `sent`, and no other.
///
/// @param lastNumber the highest number taken up to the base
/// @param kept the numbers of those that the learner has already
/// @param sent the views that come before the last one, oldest first
public record SnapshotPlan(long lastNumber, List<Long> kept, List<Snapshot> sent) {
    public static final SnapshotPlan NONE = new SnapshotPlan(0, List.of(), List.of());

    public boolean isEmpty() {
        return kept.isEmpty() && sent.isEmpty();
    }

    public static void write(ByteBuf out, SnapshotPlan plan) {
        Encoding.writeList(out.writeLong(plan.lastNumber), plan.kept, ByteBuf::writeLong);
        Encoding.writeList(out, plan.sent, Snapshot::write);
    }

    public static SnapshotPlan read(ByteBuf in) {
        var plan = new SnapshotPlan(
                in.readLong(), Encoding.readList(in, ByteBuf::readLong), Encoding.readList(in, Snapshot::read));
        long last = plan.kept.stream().reduce(0L, Math::max);
        for (Snapshot snapshot : plan.sent) {
            Encoding.require(snapshot.number() > last, "snapshots are out of order");
            last = snapshot.number();
        }
        return plan;
    }
}
