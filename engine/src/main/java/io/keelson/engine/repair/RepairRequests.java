package io.keelson.engine.repair;

import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.engine.block.Inspection;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.log.ChangeWatch;
import io.keelson.engine.log.PeerStatus;
import io.keelson.engine.log.ReplicatedLog;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.RepairResult;
import io.keelson.engine.wire.RepairStep;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/// Asks a primary's replicas, its own included, for the steps of a repair or scrub, and collects the answers.
final class RepairRequests {
    private final String self;
    private final ReplicatedLog log;
    private final Store store;
    private final Pacing pacing;
    private final RepairResponder own;
    private final Map<Long, Poll> open = new LinkedHashMap<>();
    private long lastId;
    private boolean stopped;

    RepairRequests(String self, ReplicatedLog log, RepairResponder own) {
        this.self = self;
        this.log = log;
        this.store = own.store();
        this.pacing = own.pacing();
        this.own = own;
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
        return membersThat(PeerStatus::mayHoldData);
    }

    List<String> inSync() {
        return membersThat(peer -> peer.state() == PeerState.IN_SYNC);
    }

    List<String> inReach() {
        return membersThat(PeerStatus::inReach);
    }

    Position committed() {
        return store.log().history().positionAt(store.log().committedLsn());
    }

    /// Replicas answer as of [#committed] or later, so their copies of the blocks that this does not name are the same
    /// version.
    ChangeWatch watch(long view) {
        return view == Snapshot.LIVE ? log.watch() : ChangeWatch.none();
    }

    /// Asks those of `replicas` that are in reach. `done` gets what they have said once all have answered or gone, or
    /// after `timeout`. A slow replica is not waited for long once the answers are `enough`.
    void ask(
            Collection<String> replicas,
            Function<String, RepairStep> step,
            Duration timeout,
            Predicate<Map<String, RepairResult>> enough,
            Consumer<Map<String, RepairResult>> done) {
        if (stopped) {
            return;
        }
        List<String> asked = inReach().stream().filter(replicas::contains).toList();
        var poll = new Poll(++lastId, asked, enough, done);
        open.put(poll.id, poll);
        poll.deadline.set(asked.isEmpty() ? Duration.ZERO : timeout);
        poll.grace.set(pacing.settings().absentDelay());
        asked.forEach(replica -> send(replica, poll.id, step.apply(replica)));
    }

    /// Sends a step that has no answer.
    void tell(String replica, RepairStep step) {
        send(replica, 0, step);
    }

    void receive(String node, String replica, Message.RepairReply answer) {
        if (peer(replica).filter(channel -> channel.node().equals(node)).isPresent()) {
            receive(replica, answer);
        }
    }

    private void receive(String replica, Message.RepairReply answer) {
        Poll poll = open.get(answer.id());
        if (poll != null && poll.awaited.remove(replica)) {
            if (!(answer.result() instanceof RepairResult.NotNow)) {
                poll.answers.put(replica, answer.result());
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

    private List<String> membersThat(Predicate<PeerStatus> test) {
        return Stream.concat(Stream.of(self), log.peers().stream().filter(test).map(PeerStatus::replica))
                .toList();
    }

    private void send(String replica, long id, RepairStep step) {
        if (replica.equals(self)) {
            own.answer(
                    step,
                    () -> !stopped,
                    result -> pacing.loop().soon(() -> receive(self, new Message.RepairReply(id, result))));
        } else {
            peer(replica).ifPresent(channel -> channel.send(new Message.RepairRequest(id, step)));
        }
    }

    private Optional<Channel> peer(String replica) {
        return log.peers().stream()
                .map(PeerStatus::channel)
                .filter(channel -> channel.replica().equals(replica))
                .findAny();
    }

    /// The inspections among `answers`, the primary's first.
    Map<String, Inspection> inspections(Map<String, RepairResult> answers) {
        var inspections = new LinkedHashMap<String, Inspection>();
        for (String replica : members()) {
            if (answers.get(replica) instanceof RepairResult.Inspected(var inspection)) {
                inspections.put(replica, inspection);
            }
        }
        return inspections;
    }

    private final class Poll {
        final long id;
        final Set<String> awaited;
        final Map<String, RepairResult> answers = new TreeMap<>();
        final Alarm deadline = new Alarm(pacing.loop(), this::finish);
        final Alarm grace = new Alarm(pacing.loop(), this::review);
        private final Predicate<Map<String, RepairResult>> enough;
        private final Consumer<Map<String, RepairResult>> done;

        Poll(
                long id,
                List<String> asked,
                Predicate<Map<String, RepairResult>> enough,
                Consumer<Map<String, RepairResult>> done) {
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
