package io.keelson.engine.client;

import io.keelson.authority.Authority;
import io.keelson.engine.block.Change;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.log.ReplicatedLog;
import io.keelson.engine.repair.Repairer;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Operation;
import io.keelson.engine.wire.Outcome;
import io.keelson.engine.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/// The primary's end of the attachment's connection. An attachment on the same node calls it directly.
public final class ClientPort implements ReplicatedLog.Listener {
    private static final Outcome DAMAGED = new Outcome.Damaged();
    private static final Outcome COMMITTED = new Outcome.Committed();

    private final ReplicatedLog log;
    private final Store store;
    private final Pacing pacing;
    private final Repairer repairer;
    private final Batching batching;
    /// Writes that wait for the next batch, or behind a partial one while its block is read.
    private final Deque<Queued> queue = new ArrayDeque<>();
    private final Deque<Appended> appended = new ArrayDeque<>();
    private Client client = new Client("", _ -> {});
    private long connection = -1;
    private State state = State.CLOSED;
    /// An attachment lets reads and trims pass a write that was handed back for lack of room, which is right only if
    /// that has never been stored. So these are always taken (T3).
    private int resendsLeft;
    private boolean awaitsRoom;
    private boolean merging;

    /// @param node as TLS proved it
    /// @param answers gets those that come later than their request; each is lent
    public record Client(String node, Consumer<Message.ToAttachment> answers) {}

    private enum State {
        CLOSED,
        OPENING,
        OPEN
    }

    private record Queued(long connection, long id, Operation.Writing operation) {}

    private record Appended(long id, long lsn) {}

    public ClientPort(ReplicatedLog log, Store store, Pacing pacing, Repairer repairer) {
        this.log = log;
        this.store = store;
        this.pacing = pacing;
        this.repairer = repairer;
        this.batching = new Batching(log, pacing.loop(), this::advance);
    }

    /// Returns the answer if there is one at once. The caller releases it.
    public Message.@Nullable ToAttachment receive(Client sender, Message.FromAttachment message) {
        boolean current = isOpen(message.connection()) && sender.node().equals(client.node());
        return switch (message) {
            case Message.Open open -> open(sender, open);
            case Message.FromAttachment _
            when !current -> new Message.ConnectionRefused(message.connection(), Refusal.STALE_CONNECTION);
            case Message.Request request -> take(request);
            case Message.Resends resends -> {
                resendsLeft = resends.count();
                yield null;
            }
            case Message.AwaitRoom _ -> {
                awaitsRoom = !log.hasRoom();
                yield awaitsRoom ? null : new Message.RoomFound(connection);
            }
        };
    }

    /// Acknowledges in the same turn as the commit, so that no read shows a write ahead of its acknowledgement.
    @Override
    public void committed() {
        Appended last = null;
        int acknowledged = 0;
        while (!appended.isEmpty() && appended.getFirst().lsn <= log.committedLsn()) {
            last = appended.removeFirst();
            acknowledged++;
        }
        batching.acknowledged(acknowledged);
        if (last != null) {
            reply(connection, last.id, COMMITTED);
        }
        advance();
    }

    @Override
    public void peersChanged() {
        if (state == State.OPEN && awaitsRoom && log.hasRoom()) {
            awaitsRoom = false;
            client.answers().accept(new Message.RoomFound(connection));
        }
    }

    public void linkChanged(String node) {
        if (node.equals(client.node())) {
            state = State.CLOSED;
        }
    }

    @Override
    public void ended() {
        batching.stop();
        state = State.CLOSED;
        queue.forEach(queued -> queued.operation.release());
        queue.clear();
    }

    private boolean isOpen(long number) {
        return number == connection && state == State.OPEN;
    }

    private Message.@Nullable ToAttachment open(Client sender, Message.Open open) {
        var claimed = new Authority.Attachment(open.attachmentId(), sender.node(), open.incarnation());
        if (!claimed.equals(log.authority().attachment())) {
            return new Message.ConnectionRefused(open.connection(), Refusal.WRONG_ROLE);
        }
        if (open.connection() <= connection) {
            return new Message.ConnectionRefused(open.connection(), Refusal.STALE_CONNECTION);
        }
        client = sender;
        connection = open.connection();
        state = State.OPENING;
        resendsLeft = 0;
        awaitsRoom = false;
        appended.clear();
        return openIfSettled() ? new Message.Opened(connection) : null;
    }

    /// All that earlier connections brought is ordered first (T3). Waiting for its commit too keeps resends from
    /// piling up in a log that has no quorum.
    private boolean openIfSettled() {
        boolean settled = state == State.OPENING && queue.isEmpty() && log.isAllCommitted();
        if (settled) {
            state = State.OPEN;
        }
        return settled;
    }

    private Message.@Nullable Reply take(Message.Request request) {
        pacing.noteClientRequest();
        Outcome outcome = switch (request.operation()) {
            case Operation.Writing write -> write(request.id(), write);
            case Operation.Read read -> read(request, read);
            case Operation.Describe(var firstBlock, var count) ->
                new Outcome.Described(store.reads().allocation(firstBlock, count, log.committedLsn()));
        };
        return outcome == null ? null : new Message.Reply(request.connection(), request.id(), outcome);
    }

    private @Nullable Outcome write(long id, Operation.Writing write) {
        if (resendsLeft > 0) {
            resendsLeft--;
        } else if (write.needsRoom() && !log.admit()) {
            return new Outcome.NoRoom();
        }
        write.retain();
        batching.held(write);
        queue.addLast(new Queued(connection, id, write));
        drain();
        if (write instanceof Operation.Patch patch && queue.size() > (merging ? 1 : 0)) {
            // Merges go one by one, so the blocks of those that wait are brought into the cache side by side.
            store.reads().read(patch.block(), 1, log.committedLsn(), _ -> {});
        }
        return null;
    }

    private @Nullable Outcome read(Message.Request request, Operation.Read read) {
        ByteBuf cached = store.reads().readNowOrLater(read.firstBlock(), read.count(), log.committedLsn(), blocks -> {
            if (blocks.isPresent()) {
                answer(request, blocks);
            } else {
                BooleanSupplier wanted = () -> isOpen(request.connection());
                repairer.reread(
                        read.firstBlock(), read.count(), log::committedLsn, wanted, again -> answer(request, again));
            }
        });
        return cached == null ? null : new Outcome.Data(cached);
    }

    private void answer(Message.Request request, Optional<ByteBuf> blocks) {
        Outcome outcome = blocks.<Outcome>map(Outcome.Data::new).orElse(DAMAGED);
        reply(request.connection(), request.id(), outcome);
    }

    private void advance() {
        drain();
        if (openIfSettled()) {
            client.answers().accept(new Message.Opened(connection));
        }
    }

    private void drain() {
        while (!merging && !queue.isEmpty() && batching.mayAppend()) {
            switch (queue.getFirst().operation) {
                case Operation.Append(var change) -> append(change);
                case Operation.Patch patch -> startMerge(patch);
            }
        }
    }

    private void startMerge(Operation.Patch patch) {
        LongSupplier head = () -> store.log().head().lsn();
        ByteBuf cached = store.reads().readNowOrLater(patch.block(), 1, head.getAsLong(), block -> {
            if (block.isPresent()) {
                endMerge(patch, block);
            } else {
                repairer.reread(patch.block(), 1, head, () -> true, again -> endMerge(patch, again));
            }
        });
        merging = cached == null;
        if (cached != null) {
            merge(patch, cached);
            cached.release();
        }
    }

    private void endMerge(Operation.Patch patch, Optional<ByteBuf> current) {
        if (queue.isEmpty()) {
            return; // The epoch ended during the read.
        }
        if (current.isPresent()) {
            merge(patch, current.get());
        } else {
            Queued failed = dequeue();
            patch.release();
            reply(failed.connection, failed.id, DAMAGED);
        }
        merging = false;
        advance();
    }

    private void merge(Operation.Patch patch, ByteBuf block) {
        ByteBuf data = patch.data();
        block.setBytes(patch.offset(), data, data.readerIndex(), data.readableBytes());
        append(Change.Write.of(patch.block(), block));
    }

    private void append(Change change) {
        Queued queued = dequeue();
        long lsn = log.append(change);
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
        if (isOpen(requestConnection)) {
            client.answers().accept(new Message.Reply(connection, id, outcome));
        }
    }
}
