package io.keelson.engine.client;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Backoff;
import io.keelson.engine.host.Deferred;
import io.keelson.engine.host.Loop;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// One run of one attachment. It follows the primary from epoch to epoch, so that its client sees only a pause.
public final class Attachment {
    final Traffic reads;
    final Traffic writes;
    final Traffic zeroes;

    private final Loop loop;
    private final Outbox outbox;
    private final Function<Authority, Optional<ClientPort>> localPort;
    private final ClientPort.Client asClient;
    private final Deferred sending;
    private final Authority.Attachment self;
    private final Consumer<AttachmentReport> listener;
    private final HeldRequests held;
    private final Backoff reopen;

    private Authority authority;
    private Authority.@Nullable Primary primary;
    /// Present from a connection's first message on.
    private @Nullable Consumer<Message.FromAttachment> target;
    private long connection;
    private boolean open;
    private boolean askedForRoom;
    private long awaitedEpoch;
    private long servingEpoch;
    private boolean ended;
    private @Nullable AttachmentReport reported;

    /// @param self with the incarnation of this run
    /// @param localPort gives the port of an authority's primary, if that leads its epoch on this node
    public Attachment(
            Pacing pacing,
            Outbox outbox,
            Function<Authority, Optional<ClientPort>> localPort,
            Authority authority,
            Authority.Attachment self,
            Consumer<AttachmentReport> listener) {
        this.loop = pacing.loop();
        this.localPort = localPort;
        this.asClient = new ClientPort.Client(self.node(), this::answered);
        this.sending = new Deferred(loop, this::sendHeld);
        this.outbox = outbox;
        this.authority = authority;
        this.self = self;
        this.listener = listener;
        this.reads = new Traffic(Traffic.Kind.READ, loop);
        this.writes = new Traffic(Traffic.Kind.WRITE, loop);
        this.zeroes = new Traffic(Traffic.Kind.ZERO, loop);
        this.held = new HeldRequests(pacing.settings().clientWindowBytes());
        this.reopen = new Backoff(loop, pacing.settings().retryDelay(), this::connect);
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

    /// Takes an answer from another node.
    public void receive(String node, long epoch, Message.ToAttachment message) {
        if (primary != null && primary.node().equals(node) && epoch == authority.epoch()) {
            answered(message);
        }
    }

    /// Tells the listener, if anything has changed.
    public void report() {
        Authority.Primary named = authority.primary();
        boolean cutOff = named != null && outbox.isUnreachable(named.node());
        List<String> unreachable = cutOff
                ? authority.nodes().stream().filter(outbox::isUnreachable).toList()
                : List.of();
        String incarnation = requireNonNull(self.incarnation());
        long cutOffEpoch = cutOff ? authority.epoch() : 0;
        if (!self.equals(authority.attachment())) {
            awaitedEpoch = authority.ledEpoch() + 1;
        }
        var report = new AttachmentReport(
                authority.volumeId(), id(), incarnation, awaitedEpoch, servingEpoch, cutOffEpoch, unreachable);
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
            loop.soon(() -> piece.fail(BlockDevice.Failure.DETACHED));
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
        target = null;
        open = false;
        askedForRoom = false;
        connection++;
        held.takeBack();
    }

    private void connect() {
        disconnect();
        if (primary == null || !outbox.isConnected(primary.node())) {
            return;
        }
        if (primary.node().equals(self.node())) {
            localPort.apply(authority).ifPresentOrElse(port -> target = message -> call(port, message), reopen::retry);
        } else {
            target = Channel.to(outbox, primary.node(), authority, primary.replica(), authority.epoch())::send;
        }
        send(new Message.Open(connection, self.id(), requireNonNull(self.incarnation())));
        scheduleSend();
    }

    private void scheduleSend() {
        if (open && !sending.isScheduled() && held.canSend()) {
            sending.schedule();
        }
    }

    private void sendHeld() {
        while (open && held.canSend()) {
            Piece piece = held.takeForSending();
            send(new Message.Request(connection, piece.id, piece.operation));
        }
    }

    private void send(Message.FromAttachment message) {
        if (target != null) {
            target.accept(message);
        }
    }

    private void call(ClientPort port, Message.FromAttachment message) {
        Message.ToAttachment answer = port.receive(asClient, message);
        if (answer != null) {
            take(answer);
            answer.release();
        }
    }

    private void answered(Message.ToAttachment message) {
        take(message);
        scheduleSend();
    }

    private void take(Message.ToAttachment message) {
        if (message.connection() != connection) {
            return;
        }
        switch (message) {
            case Message.Reply reply -> {
                if (!held.answer(reply.id(), reply.outcome())) {
                    startOver();
                }
            }
            case Message.Opened _ -> {
                open = true;
                send(new Message.Resends(connection, held.doubtfulWrites()));
                servingEpoch = authority.epoch();
                report();
            }
            case Message.ConnectionRefused _ -> startOver();
            case Message.RoomFound _ -> {
                askedForRoom = false;
                held.roomFound();
            }
        }
        if (open && held.awaitsRoom() && !askedForRoom) {
            askedForRoom = true;
            send(new Message.AwaitRoom(connection));
        }
    }
}
