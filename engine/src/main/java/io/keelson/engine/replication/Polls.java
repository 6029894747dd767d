package io.keelson.engine.replication;

import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.engine.block.Inspection;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.wire.Evidence;
import io.keelson.engine.wire.Inquiry;
import io.keelson.engine.wire.Message;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/// Puts inquiries to a primary's replicas, its own included, and collects the answers.
final class Polls {
    private final Primary primary;
    private final String self;
    private final Collection<Peer> peers;
    private final Witness own;
    private final Map<Long, Poll> open = new LinkedHashMap<>();
    private long lastId;
    private boolean stopped;

    /// @param peers a live view
    Polls(Primary primary, String self, Collection<Peer> peers) {
        this.primary = primary;
        this.self = self;
        this.peers = peers;
        this.own = new Witness(primary.services, primary.store, () -> !stopped);
    }

    String self() {
        return self;
    }

    /// Every replica, the primary first.
    List<String> members() {
        return membersThat(_ -> true);
    }

    /// The replicas whose stores may hold a copy of a block, whether or not they can be asked now.
    List<String> holders() {
        return membersThat(Peer::mayHoldData);
    }

    List<String> inSync() {
        return membersThat(peer -> peer.state() == PeerState.IN_SYNC);
    }

    List<String> inReach() {
        return membersThat(Peer::isInReach);
    }

    Position committed() {
        return primary.store.history().positionAt(primary.store.committedLsn());
    }

    /// Asks those of `replicas` that are in reach. `done` gets what they have said once all have answered or gone, or
    /// after `patience`. A slow replica is not waited for long once the answers are `enough`.
    void ask(
            Collection<String> replicas,
            Function<String, Inquiry> inquiry,
            Duration patience,
            Predicate<Map<String, Evidence>> enough,
            Consumer<Map<String, Evidence>> done) {
        if (stopped) {
            return;
        }
        List<String> asked = inReach().stream().filter(replicas::contains).toList();
        var poll = new Poll(++lastId, asked, enough, done);
        open.put(poll.id, poll);
        poll.deadline.set(asked.isEmpty() ? Duration.ZERO : patience);
        poll.grace.set(primary.services.settings().absentDelay());
        asked.forEach(replica -> send(replica, poll.id, inquiry.apply(replica)));
    }

    /// Sends an inquiry that has no answer.
    void tell(String replica, Inquiry inquiry) {
        send(replica, 0, inquiry);
    }

    void receive(String replica, Message.Testify answer) {
        Poll poll = open.get(answer.id());
        if (poll != null && poll.awaited.remove(replica)) {
            if (!(answer.evidence() instanceof Evidence.NotNow)) {
                poll.answers.put(replica, answer.evidence());
            }
            poll.review();
        }
    }

    void peersChanged() {
        for (Poll poll : List.copyOf(open.values())) {
            poll.awaited.retainAll(inReach());
            poll.review();
        }
    }

    /// No poll calls back after this.
    void stop() {
        stopped = true;
        List.copyOf(open.values()).forEach(Poll::close);
    }

    private List<String> membersThat(Predicate<Peer> test) {
        return Stream.concat(Stream.of(self), peers.stream().filter(test).map(peer -> peer.replica))
                .toList();
    }

    private void send(String replica, long id, Inquiry inquiry) {
        if (replica.equals(self)) {
            own.answer(
                    inquiry,
                    evidence -> primary.services.loop().soon(() -> receive(self, new Message.Testify(id, evidence))));
        }
        peers.stream()
                .filter(peer -> peer.replica.equals(replica))
                .forEach(peer -> peer.send(new Message.Inquire(id, inquiry)));
    }

    /// The inspections among `answers`, the primary's first.
    Map<String, Inspection> inspections(Map<String, Evidence> answers) {
        var inspections = new LinkedHashMap<String, Inspection>();
        for (String replica : members()) {
            if (answers.get(replica) instanceof Evidence.Inspected(var inspection)) {
                inspections.put(replica, inspection);
            }
        }
        return inspections;
    }

    private final class Poll {
        final long id;
        final Set<String> awaited;
        final Map<String, Evidence> answers = new TreeMap<>();
        final Alarm deadline = new Alarm(primary.services.loop(), this::finish);
        final Alarm grace = new Alarm(primary.services.loop(), this::review);
        private final Predicate<Map<String, Evidence>> enough;
        private final Consumer<Map<String, Evidence>> done;

        Poll(
                long id,
                List<String> asked,
                Predicate<Map<String, Evidence>> enough,
                Consumer<Map<String, Evidence>> done) {
            this.id = id;
            this.awaited = new HashSet<>(asked);
            this.enough = enough;
            this.done = done;
        }

        void review() {
            if (awaited.isEmpty() || (!grace.isSet() && enough.test(answers))) {
                finish();
            }
        }

        /// Returns whether it was open.
        boolean close() {
            deadline.cancel();
            grace.cancel();
            return open.remove(id) != null;
        }

        private void finish() {
            if (close()) {
                done.accept(answers);
            }
        }
    }
}
