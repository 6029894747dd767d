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

/// Hands an image to the primary of the volume that waits for it.
final class Import implements Conversation.Role, ImageImport.Sender {
    private final ImageImport target;
    private final Conversation conversation;
    private final Deque<Conversation.Answer> unconfirmed = new ArrayDeque<>();

    private Import(ImageImport target, Conversation conversation) {
        this.target = target;
        this.conversation = conversation;
    }

    static void begin(Invitation invitation, List<Replica> replicas, Conversation conversation) {
        replicas.stream()
                .filter(replica -> Transfers.fills(
                        invitation.transfer(), replica.authority().lineage()))
                .flatMap(replica -> replica.leader().flatMap(Leader::fill).stream())
                .filter(ImageImport.class::isInstance)
                .map(ImageImport.class::cast)
                .findFirst()
                .ifPresentOrElse(
                        target -> {
                            var role = new Import(target, conversation);
                            target.connect(role);
                            conversation.begin(role).give(Frame.Opened.FOR_IMPORT);
                        },
                        () -> conversation.refuse("it leads no volume that waits for this import", false));
    }

    @Override
    public void serve(Frame request, ByteBuf bytes, Conversation.Answer answer) throws ProtocolException {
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
        unconfirmed.removeFirst().give(new Frame.Stored());
    }

    @Override
    public void refused(String reason, boolean lasting) {
        conversation.refuse(reason, lasting);
    }

    @Override
    public void end() {
        target.disconnect(this);
    }
}
