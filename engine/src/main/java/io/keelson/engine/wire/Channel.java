package io.keelson.engine.wire;

import io.keelson.authority.Authority;

/// Sends to one node, with the same envelope around each message.
public record Channel(
        Outbox outbox, String node, int version, String clusterId, String volumeId, String replica, long epoch) {
    /// @param replica as in [Envelope]
    public static Channel to(Outbox outbox, String node, Authority authority, String replica, long epoch) {
        int version = Envelope.versionUnder(authority);
        return new Channel(outbox, node, version, authority.clusterId(), authority.volumeId(), replica, epoch);
    }

    /// For the answers to what `node` has sent.
    public static Channel back(Outbox outbox, String node, Envelope received) {
        int version = Math.clamp(received.version(), Authority.OLDEST_PROTOCOL_VERSION, Envelope.VERSION);
        return new Channel(
                outbox, node, version, received.clusterId(), received.volumeId(), received.replica(), received.epoch());
    }

    /// For what passes between a volume and its source, where each message is addressed to the other's ID.
    public Channel redirect(String otherNode, String otherVolumeId) {
        return new Channel(outbox, otherNode, version, clusterId, otherVolumeId, replica, epoch);
    }

    public boolean isConnected() {
        return outbox.isConnected(node);
    }

    public void send(Message message) {
        outbox.send(node, wrap(message));
    }

    public void sendUnhurried(Message message) {
        outbox.sendUnhurried(node, wrap(message));
    }

    private Envelope wrap(Message message) {
        return new Envelope(version, clusterId, volumeId, replica, epoch, message);
    }
}
