package io.keelson.engine.replica;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// What a replica with an open store is doing in the latest epoch that it knows: fenced, following, or leading.
final class Roles {
    private final Authority.Primary self;
    private final Store store;
    private final PublicationGate gate;
    private final RoleFactory factory;
    private final Runnable onChange;
    private final Turns turns = new Turns();
    private Authority authority;
    private Promise promise = Promise.NONE;
    /// Absent while it is fenced, and until its primary asks.
    private @Nullable Role role;

    /// A durable promise to refuse older epochs, and where the log stood then, if the store was complete.
    ///
    /// @param electionMillis as in [io.keelson.authority.ReplicaReport]
    record Promise(
            long epoch, long electionMillis, @Nullable Position position) {
        static final Promise NONE = new Promise(0, 0, null);
    }

    /// @param self how an authority would name this opening of the store
    Roles(
            Authority.Primary self,
            Store store,
            PublicationGate gate,
            RoleFactory factory,
            Authority authority,
            Runnable onChange) {
        this.self = self;
        this.store = store;
        this.gate = gate;
        this.factory = factory;
        this.authority = authority;
        this.onChange = onChange;
    }

    void start() {
        long promised = Math.max(gate.epoch(), store.superblock().promisedEpoch());
        fence(isStray() ? promised : Math.max(promised, authority.epoch()));
    }

    /// A store that belongs on another node may be a copy. Its promise stays as it was, and shows its age (A10).
    boolean isStray() {
        Optional<Authority.Member> member = authority.member(self.replica());
        return member.isPresent() && !member.get().node().equals(self.node());
    }

    Promise promise() {
        return promise;
    }

    Optional<Leader> leader() {
        return role instanceof Leader leader ? Optional.of(leader) : Optional.empty();
    }

    /// Whether this would let the primary commit on other voters than it does now.
    boolean changesVoters(Authority latest) {
        return role instanceof Leader
                && latest.epoch() == authority.epoch()
                && latest.membershipVersion() != authority.membershipVersion();
    }

    void update(Authority latest) {
        authority = latest;
        if (isStray()) {
            stop();
        } else if (latest.epoch() > gate.epoch()) {
            fence(latest.epoch());
        } else if (role instanceof Leader leader) {
            leader.log().update(latest);
        } else {
            leadIfNamed();
        }
    }

    void stop() {
        if (role != null) {
            role.stop();
            role = null;
        }
    }

    /// Stops because the store has failed.
    void withdraw() {
        if (role instanceof Follower follower) {
            follower.withdraw();
        }
        stop();
    }

    /// Runs `task` once what was publishing has finished.
    void whenQuiet(Runnable task) {
        turns.add(() -> store.log().whenDrained(task));
    }

    void storeAdvanced() {
        if (role != null) {
            role.storeAdvanced();
        }
    }

    void roomChanged() {
        store.spaceChanged();
        if (role != null) {
            role.roomChanged();
        }
    }

    void linkChanged(String node) {
        if (role instanceof Leader leader) {
            leader.linkChanged(node);
        } else if (role instanceof Follower follower && follower.follows(node)) {
            stop();
        }
    }

    /// Returns why the frame, which the gate has admitted, is refused, or null if it was taken.
    @Nullable
    Refusal receive(String node, Envelope envelope) {
        if (envelope.message() instanceof Message.ToFollower message) {
            return isStray() ? Refusal.NOT_READY : follow(node, envelope, message);
        }
        if (role instanceof Leader leader && leader.epoch() == envelope.epoch()) {
            leader.receive(node, envelope);
            return null;
        }
        return Refusal.NOT_READY;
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
            if (role == null) {
                role = factory.follow(node, envelope, store, turns, this::followerChanged);
            }
        }
        if (role instanceof Follower follower && epoch == gate.epoch() && follower.follows(node)) {
            follower.receive(message);
            return null;
        }
        return Refusal.OUT_OF_ORDER;
    }

    /// Of an epoch whose primary this node has not heard named, any member's node may be the primary. So a replica
    /// that missed an election still catches up with the API server away (A7).
    private boolean mayLead(String node, long epoch) {
        Authority.Primary named = authority.primary();
        if (epoch == authority.epoch() && named != null) {
            return named.node().equals(node) && !named.replica().equals(self.replica());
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
        if (!(role instanceof Leader)
                && gate.admit(authority.epoch()) == null
                && promise.epoch() == authority.epoch()
                && self.equals(authority.primary())) {
            stop();
            role = factory.lead(self.replica(), authority, store, onChange);
        }
    }

    /// A rebuild takes the position away and gives a new one. Its epoch has a primary, so only a salvage reads that.
    private void followerChanged() {
        if (store.rebuild().progress().isPresent() != (promise.position() == null)) {
            promise = new Promise(promise.epoch(), promise.electionMillis(), position());
        }
        onChange.run();
    }

    private @Nullable Position position() {
        return store.rebuild().progress().isEmpty() ? store.log().head() : null;
    }
}
