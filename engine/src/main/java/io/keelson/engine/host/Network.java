package io.keelson.engine.host;

import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Set;

/// Authenticated links to other nodes, used on the [Loop] alone.
///
/// A link has two lanes, which come up and go down together. Each lane delivers whole frames in order, with no gap,
/// until the link breaks. Each end then hears `disconnected`, in its own time, and after that nothing of the old
/// link.
public interface Network {
    int MAX_FRAME_BYTES = 4 << 20;

    enum Lane {
        LIVE,
        /// Recovery traffic, which must not queue ahead of client I/O.
        BULK
    }

    /// Names all the nodes that this one needs. A link is made, and made again, while both ends need each other.
    void want(Set<String> nodes);

    /// Sends `parts` as one frame and releases them. With no link the frame is dropped. Senders keep windows: a queue
    /// that grows too long ends its link.
    void send(String node, Lane lane, List<ByteBuf> parts);

    /// As [#send] on the live lane, but the frame may wait a moment for others to go with it.
    default void sendUnhurried(String node, List<ByteBuf> parts) {
        send(node, Lane.LIVE, parts);
    }

    /// Breaks the link to a node that sent something malformed.
    void reset(String node);

    /// Never called from within a method of the network.
    interface Listener {
        void connected(String node);

        /// The link broke, or the node fell silent.
        void disconnected(String node);

        /// Lends a contiguous frame: the listener retains the slices that it keeps.
        void received(String node, ByteBuf frame);
    }
}
