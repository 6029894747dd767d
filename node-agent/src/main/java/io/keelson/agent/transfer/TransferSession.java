package io.keelson.agent.transfer;

import static java.util.Objects.requireNonNull;

import io.keelson.agent.transport.TlsConnection;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.host.Loop;
import io.keelson.transfer.Frame;
import io.keelson.transfer.Wire;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// One connection of a transfer. It puts the answers in the order of their requests, and bounds both.
final class TransferSession implements TlsConnection.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(TransferSession.class);
    private static final long MAX_BACKLOG_BYTES = 2L * Frame.WINDOW * Wire.MOST_FRAME_BYTES;

    /// The side of the agent.
    interface Role {
        /// @param bytes what `request` was decoded from; lent
        void serve(Frame request, ByteBuf bytes, Answer answer) throws ProtocolException;

        /// Called once. Answers that come later are dropped.
        void end();
    }

    /// A role that only reads.
    interface Export extends Role {
        void read(long firstBlock, Answer answer) throws ProtocolException;

        @Override
        default void serve(Frame request, ByteBuf bytes, Answer answer) throws ProtocolException {
            if (!(request instanceof Frame.Read(var firstBlock))) {
                throw new ProtocolException("an export takes only reads");
            }
            read(firstBlock, answer);
        }
    }

    private final Loop loop;
    private final TlsConnection connection;
    private final Deque<Answer> due = new ArrayDeque<>();
    private @Nullable Role role;
    private boolean ended;

    TransferSession(Loop loop, TlsConnection connection) {
        this.loop = loop;
        this.connection = connection;
    }

    /// The place of one answer in the order.
    final class Answer {
        private @Nullable List<ByteBuf> parts;

        void send(Frame frame) {
            if (!ended) {
                parts = List.of(head(frame));
                sendDue();
            }
        }

        /// @param range lent
        void send(long firstBlock, SnapshotRange range, Geometry geometry) {
            if (!ended) {
                Frame segment = Segments.of(firstBlock, range, geometry);
                parts = List.of(head(segment), range.batch().data().retain());
                sendDue();
            }
        }
    }

    boolean isActive() {
        return !ended;
    }

    /// Returns the answer to the greeting.
    Answer begin(Role chosen) {
        role = chosen;
        return expect();
    }

    @Override
    public void received(TlsConnection source, ByteBuf frame) throws ProtocolException {
        if (ended || role == null) {
            return;
        }
        if (due.size() >= Frame.WINDOW || connection.backlogBytes() > MAX_BACKLOG_BYTES) {
            throw new ProtocolException("too many frames wait for an answer");
        }
        role.serve(Wire.decode(frame.nioBuffer()), frame, expect());
    }

    /// The other end closes the connection once it has read this. Closing it here could lose the reason.
    void refuse(String reason, boolean lasting) {
        if (!ended) {
            end();
            connection.send(List.of(head(new Frame.Refused(reason, lasting))));
        }
    }

    void disconnect(String reason) {
        connection.close(reason);
    }

    @Override
    public void closed(TlsConnection source, String reason) {
        LOG.debug("The connection of a transfer ended: {}", reason);
        if (!ended) {
            end();
        }
    }

    private Answer expect() {
        due.addLast(new Answer());
        return due.getLast();
    }

    private void sendDue() {
        while (!due.isEmpty() && due.getFirst().parts != null) {
            connection.send(requireNonNull(due.removeFirst().parts));
        }
    }

    private void end() {
        ended = true;
        for (Answer answer : due) {
            if (answer.parts != null) {
                answer.parts.forEach(ByteBuf::release);
            }
        }
        due.clear();
        if (role != null) {
            role.end();
        }
    }

    private ByteBuf head(Frame frame) {
        ByteBuffer head = Wire.head(frame);
        return loop.allocator().directBuffer(head.remaining()).writeBytes(head);
    }
}
