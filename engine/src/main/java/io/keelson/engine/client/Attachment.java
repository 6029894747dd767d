package io.keelson.engine.client;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.engine.host.Backoff;
import io.keelson.engine.host.Loop;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// One run of one attachment. It follows the primary from epoch to epoch, so that its client sees only a pause.
public final class Attachment {
    final Traffic reads;
    final Traffic writes;
    final Traffic zeroes;

    private final Loop loop;
    private final Outbox outbox;
    private final Authority.Attachment self;
    private final Consumer<AttachmentReport> listener;
    private final HeldRequests held;
    private final Backoff reopen;

    private Authority authority;
    private Authority.@Nullable Primary primary;
    private long connection;
    private boolean open;
    private boolean askedForRoom;
    private long servingEpoch;
    private boolean sendScheduled;
    private boolean ended;
    private @Nullable AttachmentReport reported;

    /// @param self with the incarnation of this run
    public Attachment(
            Loop loop,
            Outbox outbox,
            Authority authority,
            Authority.Attachment self,
            int windowBytes,
            Duration retryDelay,
            Consumer<AttachmentReport> listener) {
        this.loop = loop;
        this.outbox = outbox;
        this.authority = authority;
        this.self = self;
        this.listener = listener;
        this.reads = new Traffic(Traffic.Kind.READ, loop);
        this.writes = new Traffic(Traffic.Kind.WRITE, loop);
        this.zeroes = new Traffic(Traffic.Kind.ZERO, loop);
        this.held = new HeldRequests(windowBytes);
        this.reopen = new Backoff(loop, retryDelay, this::connect);
    }

    public String id() {
        return self.id();
    }

    /// Takes a later authority that still has this attachment. It does no I/O until one names its incarnation, which
    /// takes an epoch that no earlier run has used (T2).
    public void update(Authority latest) {
        Authority.Primary named = self.equals(latest.attachment()) ? latest.primary() : null;
        boolean changed = latest.epoch() != authority.epoch() || !Objects.equals(named, primary);
        authority = latest;
        primary = named;
        if (changed) {
            reconnect();
        }
        report();
    }

    public void linkChanged(String node) {
        if (primary != null && primary.node().equals(node)) {
            reconnect();
        }
    }

    /// Sends no more, and answers nothing.
    public void suspend() {
        primary = null;
        disconnect();
    }

    /// Fails all that it holds: none of it is ever sent under a later attachment (T1).
    public void end() {
        ended = true;
        suspend();
        held.failAll(BlockDevice.Failure.DETACHED);
    }

    public void receive(String node, Envelope envelope, Message.ToAttachment message) {
        if (primary == null || !primary.node().equals(node) || envelope.epoch() != authority.epoch()) {
            return;
        }
        switch (message) {
            case Message.Reply reply
            when reply.connection() == connection -> {
                if (!held.answer(reply.id(), reply.outcome())) {
                    startOver();
                }
            }
            case Message.Opened opened
            when opened.connection() == connection -> {
                open = true;
                send(primary, new Message.Resends(connection, held.doubtfulWrites()));
                servingEpoch = authority.epoch();
                report();
            }
            case Message.ConnectionRefused refused when refused.connection() == connection -> startOver();
            case Message.RoomFound found
            when found.connection() == connection -> {
                askedForRoom = false;
                held.roomFound();
            }
            case Message.Reply _, Message.Opened _, Message.ConnectionRefused _, Message.RoomFound _ -> {} // Outdated.
        }
        if (open && held.awaitsRoom() && !askedForRoom) {
            askedForRoom = true;
            send(primary, new Message.AwaitRoom(connection));
        }
        scheduleSend();
    }

    /// Tells the listener, if anything has changed.
    public void report() {
        Authority.Primary named = authority.primary();
        boolean cutOff = named != null && outbox.isUnreachable(named.node());
        List<String> unreachable = authority.members().stream()
                .map(Authority.Member::node)
                .filter(node -> cutOff && outbox.isUnreachable(node))
                .distinct()
                .sorted()
                .toList();
        var report = new AttachmentReport(
                authority.volumeId(),
                self.id(),
                requireNonNull(self.incarnation()),
                servingEpoch,
                cutOff ? authority.epoch() : 0,
                unreachable);
        if (!ended && !report.equals(reported)) {
            reported = report;
            listener.accept(report);
        }
    }

    public List<Traffic.Figures> traffic() {
        return List.of(reads.figures(), writes.figures(), zeroes.figures());
    }

    Authority authority() {
        return authority;
    }

    void submit(Piece piece) {
        if (ended) {
            piece.fail(BlockDevice.Failure.DETACHED);
        } else {
            held.add(piece);
            scheduleSend();
        }
    }

    private void reconnect() {
        disconnect();
        reopen.reset();
        reopen.retry();
        long ending = connection;
        // A primary on this node learns of its role from the same authority, so it is asked in a later turn.
        loop.soon(() -> {
            if (connection == ending) {
                connect();
            }
        });
    }

    private void startOver() {
        disconnect();
        reopen.retry();
    }

    private void disconnect() {
        reopen.cancel();
        open = false;
        askedForRoom = false;
        connection++;
        held.takeBack();
    }

    private void connect() {
        disconnect();
        if (primary != null && outbox.isConnected(primary.node())) {
            send(primary, new Message.Open(connection, self.id(), requireNonNull(self.incarnation())));
        }
    }

    private void scheduleSend() {
        if (open && !sendScheduled && held.canSend()) {
            sendScheduled = true;
            loop.soon(this::sendHeld);
        }
    }

    /// A primary on this node may answer before `send` returns.
    private void sendHeld() {
        while (open && primary != null && held.canSend()) {
            Piece piece = held.takeForSending();
            send(primary, new Message.Request(connection, piece.id, piece.operation));
        }
        sendScheduled = false;
    }

    private void send(Authority.Primary target, Message message) {
        outbox.send(target.node(), Envelope.of(authority, target.replica(), authority.epoch(), message));
    }
}
