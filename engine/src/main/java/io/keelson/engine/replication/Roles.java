package io.keelson.engine.replication;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import org.jspecify.annotations.Nullable;

/// What a replica with an open store is doing in the latest epoch that it knows: fenced, following, or leading.
final class Roles {
    private final NodeServices services;
    private final String replica;
    private final String incarnation;
    private final Store store;
    private final PublicationGate gate;
    private final Runnable onChange;
    private final Turns turns = new Turns();

    private Authority authority;
    private Promise promise = Promise.NONE;
    private @Nullable Primary primary;
    private @Nullable Follower follower;
    private String followedNode = "";

    /// A durable promise to refuse older epochs, and where the log stood then, if the store was complete.
    ///
    /// @param electionMillis as in [io.keelson.authority.ReplicaReport]
    record Promise(
            long epoch, long electionMillis, @Nullable Position position) {
        static final Promise NONE = new Promise(0, 0, null);
    }

    Roles(
            NodeServices services,
            String replica,
            String incarnation,
            Store store,
            PublicationGate gate,
            Authority authority,
            Runnable onChange) {
        this.services = services;
        this.replica = replica;
        this.incarnation = incarnation;
        this.store = store;
        this.gate = gate;
        this.authority = authority;
        this.onChange = onChange;
    }

    void start() {
        long promised = Math.max(gate.epoch(), store.superblock().promisedEpoch());
        fence(isStray() ? promised : Math.max(promised, authority.epoch()));
    }

    /// A store that belongs on another node may be a copy. Its promise stays as it was, and shows its age (A10).
    boolean isStray() {
        return authority
                .member(replica)
                .filter(member -> !member.node().equals(services.name()))
                .isPresent();
    }

    Promise promise() {
        return promise;
    }

    @Nullable
    Primary primary() {
        return primary;
    }

    /// Whether this would let the primary commit on other voters than it does now.
    boolean changesVoters(Authority latest) {
        return primary != null
                && latest.epoch() == authority.epoch()
                && latest.membershipVersion() != authority.membershipVersion();
    }

    void update(Authority latest) {
        authority = latest;
        if (isStray()) {
            stop();
        } else if (latest.epoch() > gate.epoch()) {
            fence(latest.epoch());
        } else if (primary != null) {
            primary.update(latest);
        } else {
            leadIfNamed();
        }
    }

    void stop() {
        if (primary != null) {
            primary.stop();
            primary = null;
        }
        stopFollowing();
    }

    /// Tells the primary that this store answers no more. It would otherwise wait for an acknowledgement for ever.
    void withdraw() {
        if (follower != null) {
            follower.send(new Message.Refused(Refusal.NOT_READY));
        }
    }

    /// Runs `task` once what was publishing has finished.
    void whenQuiet(Runnable task) {
        turns.add(() -> store.whenDrained(task));
    }

    void storeAdvanced() {
        if (primary != null) {
            primary.storeAdvanced();
        } else if (follower != null) {
            follower.storeAdvanced();
        }
    }

    void roomChanged() {
        store.roomChanged();
        if (primary != null) {
            primary.review();
        } else if (follower != null) {
            follower.roomChanged();
        }
    }

    void linkChanged(String node) {
        if (primary != null) {
            primary.linkChanged(node);
        } else if (node.equals(followedNode)) {
            stopFollowing();
        }
    }

    /// Returns why the frame, which the gate has admitted, is refused, or null if it was taken.
    @Nullable
    Refusal receive(String node, Envelope envelope) {
        if (isStray()) {
            return Refusal.NOT_READY;
        }
        if (envelope.message() instanceof Message.ToFollower message) {
            return follow(node, envelope, message);
        }
        return primary == null || primary.epoch != envelope.epoch()
                ? Refusal.NOT_READY
                : primary.receive(node, envelope);
    }

    private @Nullable Refusal follow(String node, Envelope envelope, Message.ToFollower message) {
        long epoch = envelope.epoch();
        if (!mayLead(node, epoch)) {
            return Refusal.WRONG_ROLE;
        }
        if (message instanceof Message.Sync) {
            if (epoch > gate.epoch()) {
                fence(epoch);
            }
            if (follower == null) {
                followedNode = node;
                follower = new Follower(
                        services,
                        store,
                        turns,
                        epoch,
                        answer -> services.outbox().send(node, envelope.reply(answer)),
                        this::followerChanged);
            }
        }
        if (follower == null || epoch != gate.epoch() || !node.equals(followedNode)) {
            return Refusal.OUT_OF_ORDER;
        }
        follower.receive(message);
        return null;
    }

    /// Of an epoch whose primary this node has not heard named, any member's node may be the primary. So a replica
    /// that missed an election still catches up with the API server away (A7).
    private boolean mayLead(String node, long epoch) {
        Authority.Primary named = authority.primary();
        if (epoch == authority.epoch() && named != null) {
            return named.node().equals(node) && !named.replica().equals(replica);
        }
        return authority.members().stream().anyMatch(member -> member.node().equals(node));
    }

    /// Closes the gate to older epochs, drains it, promises durably, and only then states a position (A2, A3).
    private void fence(long epoch) {
        long electionMillis =
                epoch == authority.epoch() ? authority.memory().election().startedMillis() : -1;
        gate.fence(epoch);
        stop();
        whenQuiet(() -> store.update(superblock -> superblock.withPromise(epoch), () -> {
            promise = new Promise(epoch, electionMillis, position());
            turns.next();
            leadIfNamed();
            onChange.run();
        }));
    }

    /// The name carries this opening's incarnation, so a restarted primary never leads its old epoch again (A3).
    private void leadIfNamed() {
        if (primary == null
                && gate.admit(authority.epoch()) == null
                && promise.epoch() == authority.epoch()
                && new Authority.Primary(replica, services.name(), incarnation).equals(authority.primary())) {
            stopFollowing();
            primary = new Primary(services, replica, store, authority, onChange);
            primary.start();
        }
    }

    /// A rebuild takes the position away and gives a new one. Its epoch has a primary, so only a salvage reads that.
    private void followerChanged() {
        if (store.rebuildProgress().isPresent() != (promise.position() == null)) {
            promise = new Promise(promise.epoch(), promise.electionMillis(), position());
        }
        onChange.run();
    }

    private @Nullable Position position() {
        return store.rebuildProgress().isEmpty() ? store.head() : null;
    }

    private void stopFollowing() {
        if (follower != null) {
            follower.stop();
            follower = null;
        }
    }
}
