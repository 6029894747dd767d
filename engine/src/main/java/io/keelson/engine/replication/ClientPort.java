package io.keelson.engine.replication;

import io.keelson.authority.Authority;
import io.keelson.engine.block.Change;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Operation;
import io.keelson.engine.wire.Outcome;
import io.keelson.engine.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The primary's end of the attachment's connection.
final class ClientPort {
    private static final Outcome DAMAGED = new Outcome.Damaged();
    private static final Outcome COMMITTED = new Outcome.Committed();

    private final Primary primary;
    private final String replica;
    private final Store store;
    private final Batching batching;

    /// Writes that wait for the next batch, or behind a partial one while its block is read.
    private final Deque<Queued> queue = new ArrayDeque<>();

    private final Deque<Appended> appended = new ArrayDeque<>();
    private String node = "";
    private long connection = -1;
    private State state = State.CLOSED;
    private RoomTerms terms = new RoomTerms();

    private boolean merging;
    private boolean draining;

    private enum State {
        CLOSED,
        OPENING,
        OPEN
    }

    private record Queued(long connection, long id, Operation.Writing operation) {}

    private record Appended(long id, long lsn) {}

    ClientPort(Primary primary, String replica) {
        this.primary = primary;
        this.replica = replica;
        this.store = primary.store;
        this.batching = new Batching(primary, this::advance);
    }

    /// Returns why the message is refused, or null if it was taken.
    @Nullable
    Refusal receive(String sender, Message.FromAttachment message) {
        return switch (message) {
            case Message.Open open -> open(sender, open);
            case Message.Request request
            when isCurrent(sender, request) -> {
                take(request);
                yield null;
            }
            case Message.Resends resends
            when isCurrent(sender, resends) -> {
                terms.expectResends(resends.count());
                yield null;
            }
            case Message.AwaitRoom await
            when isCurrent(sender, await) -> {
                terms.await();
                if (primary.admission.hasRoom()) {
                    roomFound();
                }
                yield null;
            }
            case Message.Request _, Message.Resends _, Message.AwaitRoom _ -> Refusal.STALE_CONNECTION;
        };
    }

    /// Acknowledges in the same turn as the commit, so that no read shows a write ahead of its acknowledgement.
    void committed() {
        Appended last = null;
        int acknowledged = 0;
        while (!appended.isEmpty() && appended.getFirst().lsn <= store.committedLsn()) {
            last = appended.removeFirst();
            acknowledged++;
        }
        batching.acknowledged(acknowledged);
        if (last != null) {
            reply(connection, last.id, COMMITTED);
        }
        advance();
    }

    void roomFound() {
        if (state == State.OPEN && terms.takeWaiter()) {
            send(new Message.RoomFound(connection));
        }
    }

    void linkChanged(String changed) {
        if (changed.equals(node)) {
            state = State.CLOSED;
        }
    }

    void stop() {
        batching.stop();
        state = State.CLOSED;
        queue.forEach(queued -> queued.operation.release());
        queue.clear();
    }

    private boolean isCurrent(String sender, Message.FromAttachment message) {
        return message.connection() == connection && state == State.OPEN && sender.equals(node);
    }

    private @Nullable Refusal open(String sender, Message.Open open) {
        var claimed = new Authority.Attachment(open.attachmentId(), sender, open.incarnation());
        if (!claimed.equals(primary.authority().attachment())) {
            return Refusal.WRONG_ROLE;
        }
        if (open.connection() <= connection) {
            return Refusal.STALE_CONNECTION;
        }
        node = sender;
        connection = open.connection();
        state = State.OPENING;
        terms = new RoomTerms();
        appended.clear();
        openIfSettled();
        return null;
    }

    /// All that earlier connections brought is ordered first (T3). Waiting for its commit too keeps resends from
    /// piling up in a log that has no quorum.
    private void openIfSettled() {
        if (state == State.OPENING && queue.isEmpty() && primary.isAllCommitted()) {
            state = State.OPEN;
            send(new Message.Opened(connection));
        }
    }

    private void take(Message.Request request) {
        primary.services.activity().note();
        switch (request.operation()) {
            case Operation.Writing writing
            when !terms.takes(writing, primary.admission) -> reply(connection, request.id(), new Outcome.NoRoom());
            case Operation.Writing writing -> {
                writing.retain();
                batching.held(writing);
                queue.addLast(new Queued(connection, request.id(), writing));
                drain();
                if (writing instanceof Operation.Patch patch && queue.size() > (merging ? 1 : 0)) {
                    // Merges go one by one, so the blocks of those that wait are brought into the cache side by side.
                    store.read(patch.block(), 1, store.committedLsn(), _ -> {});
                }
            }
            case Operation.Read read ->
                store.read(
                        read.firstBlock(), read.count(), store.committedLsn(), blocks -> answer(request, read, blocks));
            case Operation.Describe(var firstBlock, var count) ->
                reply(
                        connection,
                        request.id(),
                        new Outcome.Described(store.allocation(firstBlock, count, store.committedLsn())));
        }
    }

    private void answer(Message.Request request, Operation.Read read, Optional<ByteBuf> blocks) {
        if (blocks.isPresent()) {
            reply(request.connection(), request.id(), new Outcome.Data(blocks.get()));
            return;
        }
        primary.integrity.reread(
                read.firstBlock(),
                read.count(),
                store::committedLsn,
                () -> request.connection() == connection && state == State.OPEN,
                repaired -> reply(
                        request.connection(),
                        request.id(),
                        repaired.<Outcome>map(Outcome.Data::new).orElse(DAMAGED)));
    }

    private void advance() {
        drain();
        openIfSettled();
    }

    private void drain() {
        draining = true;
        while (!merging && !queue.isEmpty() && batching.mayAppend()) {
            switch (queue.getFirst().operation) {
                case Operation.Append(var change) -> append(change);
                case Operation.Patch patch -> {
                    merging = true;
                    store.read(patch.block(), 1, store.head().lsn(), block -> mergeOrRepair(patch, block));
                }
            }
        }
        draining = false;
    }

    private void mergeOrRepair(Operation.Patch patch, Optional<ByteBuf> current) {
        if (current.isPresent()) {
            merge(patch, current);
        } else {
            primary.integrity.reread(
                    patch.block(), 1, () -> store.head().lsn(), () -> true, block -> merge(patch, block));
        }
    }

    private void merge(Operation.Patch patch, Optional<ByteBuf> current) {
        if (queue.isEmpty()) {
            return; // The epoch ended during the read.
        }
        if (current.isPresent()) {
            ByteBuf data = patch.data();
            current.get().setBytes(patch.offset(), data, data.readerIndex(), data.readableBytes());
            append(Change.Write.of(patch.block(), current.get()));
        } else {
            Queued failed = dequeue();
            patch.release();
            reply(failed.connection, failed.id, DAMAGED);
        }
        merging = false;
        if (!draining) {
            advance();
        }
    }

    private void append(Change change) {
        Queued queued = dequeue();
        long lsn = primary.append(change);
        queued.operation.release();
        if (queued.connection == connection) {
            appended.addLast(new Appended(queued.id, lsn));
        }
    }

    private Queued dequeue() {
        batching.released(queue.getFirst().operation);
        return queue.removeFirst();
    }

    private void reply(long requestConnection, long id, Outcome outcome) {
        if (requestConnection == connection && state == State.OPEN) {
            send(new Message.Reply(connection, id, outcome));
        }
    }

    private void send(Message message) {
        primary.services.outbox().send(node, Envelope.of(primary.authority(), replica, primary.epoch, message));
    }
}
