package io.keelson.agent.transfer;

import io.keelson.authority.Transfers;
import io.keelson.engine.fill.ImageImport;
import io.keelson.engine.replica.Leader;
import io.keelson.engine.replica.Replica;
import io.keelson.transfer.Frame;
import io.keelson.transfer.ImageSegment;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/// Hands an image to the primary of the volume that waits for it.
final class Import implements TransferSession.Role, ImageImport.Sender {
    private final ImageImport target;
    private final TransferSession session;
    private final Deque<TransferSession.Answer> unconfirmed = new ArrayDeque<>();

    private Import(ImageImport target, TransferSession session) {
        this.target = target;
        this.session = session;
    }

    static void begin(Grant grant, List<Replica> replicas, TransferSession session) {
        Optional<ImageImport> target = replicas.stream()
                .filter(replica ->
                        Transfers.fills(grant.transfer(), replica.authority().lineage()))
                .flatMap(replica -> replica.leader().flatMap(Leader::fill).stream())
                .filter(ImageImport.class::isInstance)
                .map(ImageImport.class::cast)
                .findFirst();
        if (target.isEmpty()) {
            session.refuse("it leads no volume that waits for this import", false);
            return;
        }
        var role = new Import(target.get(), session);
        target.get().connect(role);
        session.begin(role).send(Frame.Opened.FOR_IMPORT);
    }

    @Override
    public void serve(Frame request, ByteBuf bytes, TransferSession.Answer answer) throws ProtocolException {
        unconfirmed.addLast(answer);
        switch (request) {
            case ImageSegment segment
            when !segment.present().isEmpty() -> target.write(Segments.toRange(segment, bytes, target.geometry()));
            case Frame.Seal(var sizeBytes, var dataBytes) -> target.seal(sizeBytes, dataBytes);
            default -> throw new ProtocolException("an import takes only data, and a seal");
        }
    }

    @Override
    public void confirmed() {
        unconfirmed.removeFirst().send(new Frame.Stored());
    }

    @Override
    public void refused(String reason, boolean lasting) {
        session.refuse(reason, lasting);
    }

    @Override
    public void end() {
        target.disconnect(this);
    }
}
