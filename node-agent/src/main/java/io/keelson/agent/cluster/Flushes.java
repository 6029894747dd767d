package io.keelson.agent.cluster;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ObjLongConsumer;

/// Has the filesystem of a volume that is attached here written out before each of its snapshots. Nothing is frozen
/// for that, so nothing can be left frozen.
final class Flushes {
    private final String node;
    private final Orders orders;
    private final ObjLongConsumer<String> flushed;

    /// By volume ID, while a snapshot waits.
    private final Map<String, Asked> begun = new ConcurrentHashMap<>();

    private record Asked(String attachmentId, long snapshot) {}

    /// @param flushed takes an attachment's ID, and the highest snapshot that it has flushed for
    Flushes(String node, Orders orders, ObjLongConsumer<String> flushed) {
        this.node = node;
        this.orders = orders;
        this.flushed = flushed;
    }

    void authoritySeen(Authority authority) {
        Authority.Attachment attachment = authority.attachment();
        List<Lineage.Snapshot> waiting = authority.lineage().in(Lineage.State.FLUSHING);
        if (attachment == null || !attachment.node().equals(node) || waiting.isEmpty()) {
            begun.remove(authority.volumeId());
            return;
        }
        var asked = new Asked(attachment.id(), waiting.getLast().number());
        if (!asked.equals(begun.put(authority.volumeId(), asked))) {
            var _ = orders.flush(asked.attachmentId())
                    .thenRun(() -> flushed.accept(asked.attachmentId(), asked.snapshot()));
        }
    }
}
