package io.keelson.engine.block;

import io.netty.buffer.ByteBuf;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;

/// For each replica, the LSN that it would recover from. A store keeps its WAL back to there, within its bound, and
/// keeps a boundary there between its changed-block ranges.
public record RecoveryPoints(Map<String, Long> lsnByReplica) {
    public static final RecoveryPoints NONE = new RecoveryPoints(Map.of());

    public Collection<Long> lsns() {
        return lsnByReplica.values();
    }

    public static void write(ByteBuf out, RecoveryPoints points) {
        Encoding.writeList(out, new TreeMap<>(points.lsnByReplica).entrySet(), (buffer, need) -> {
            Encoding.writeText(buffer, need.getKey());
            buffer.writeLong(need.getValue());
        });
    }

    public static RecoveryPoints read(ByteBuf in) {
        var needs = new TreeMap<String, Long>();
        for (int left = Encoding.readCount(in); left > 0; left--) {
            needs.put(Encoding.readText(in), in.readLong());
        }
        return new RecoveryPoints(needs);
    }
}
