package io.keelson.agent.transfer;

import io.keelson.agent.transport.TransferServer;
import io.keelson.engine.host.Loop;
import io.keelson.engine.replica.Replica;
import io.keelson.transfer.Frame;
import io.keelson.transfer.Wire;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/// Admits the keys that Transfers name, each to its own transfer and with one connection. Called on the loop.
public final class TransferPort implements TransferServer {
    /// Each may hold a window of frames in memory.
    static final int MOST_CONVERSATIONS = 8;

    private final Loop loop;
    private final Function<String, List<Replica>> replicas;
    private final Map<String, Invitation> invitations = new HashMap<>();
    private final Map<String, Conversation> conversations = new HashMap<>();

    /// @param replicas gives this node's replicas of the volumes of some name
    public TransferPort(Loop loop, Function<String, List<Replica>> replicas) {
        this.loop = loop;
        this.replicas = replicas;
    }

    public void invite(Invitation invitation) {
        if (!invitation.equals(invitations.put(invitation.transfer(), invitation))) {
            hangUp(invitation.transfer(), "its grant changed");
        }
    }

    public void withdraw(String transfer) {
        invitations.remove(transfer);
        hangUp(transfer, "its Transfer was deleted");
    }

    public void close() {
        List.copyOf(invitations.keySet()).forEach(this::withdraw);
    }

    @Override
    public boolean isInvited(String fingerprint) {
        return invitations.values().stream()
                .anyMatch(invitation -> invitation.fingerprint().equals(fingerprint));
    }

    @Override
    public Visit admit(Connection connection, ByteBuf greeting) throws ProtocolException {
        Invitation invitation =
                Wire.decode(greeting.nioBuffer()) instanceof Frame.Open(var name) ? invitations.get(name) : null;
        if (invitation == null || !connection.provedKey(invitation.fingerprint())) {
            throw new ProtocolException("the greeting names no Transfer that has this key");
        }
        hangUp(invitation.transfer(), "a newer connection came");
        boolean busy =
                conversations.values().stream().filter(Conversation::isActive).count() >= MOST_CONVERSATIONS;
        var conversation = new Conversation(loop, connection);
        conversations.put(invitation.transfer(), conversation);
        if (busy) {
            conversation.refuse("it serves " + MOST_CONVERSATIONS + " transfers, which is the limit", false);
        } else {
            begin(invitation, conversation);
        }
        return conversation;
    }

    private void begin(Invitation invitation, Conversation conversation) {
        List<Replica> here = replicas.apply(invitation.volumeName()).stream()
                .filter(replica -> invitation.volumeId() == null
                        || replica.authority().volumeId().equals(invitation.volumeId()))
                .toList();
        if (invitation.volumeId() == null) {
            Import.begin(invitation, here, conversation);
        } else if (invitation.replica() == null) {
            SnapshotExport.begin(invitation, here, conversation);
        } else {
            RetiredExport.begin(invitation, here, conversation);
        }
    }

    private void hangUp(String transfer, String reason) {
        Conversation conversation = conversations.remove(transfer);
        if (conversation != null) {
            conversation.hangUp(reason);
        }
    }
}
