package io.keelson.engine.fill;

import io.keelson.authority.SnapshotReport;
import io.keelson.engine.wire.Message;
import java.util.List;

/// A source of a new volume's data, at work on that volume's primary. It is made once all that the log holds has been
/// applied, and writes through a [FillWriter].
public sealed interface Fill permits Restore, ImageImport {
    SnapshotReport report(List<SnapshotReport.Held> held);

    void committed();

    default void receive(String node, Message.FromSource message) {}

    default void linkChanged(String node) {}

    void stop();
}
