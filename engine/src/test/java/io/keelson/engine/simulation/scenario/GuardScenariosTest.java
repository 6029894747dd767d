package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.simulation.scenario.Story.MOMENT;
import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static io.keelson.engine.simulation.scenario.Story.block;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.History;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Frames;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Facts;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Operation;
import io.keelson.engine.wire.Records;
import io.keelson.engine.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// P2, P4, P5 and P8, and frames that no rightful peer would send.
class GuardScenariosTest {
    private static final Message SYNC = new Message.Sync(99, Position.START, null);

    @RegisterExtension
    final Story story = new Story();

    private Machine primary;
    private Machine follower;

    @BeforeEach
    void begin() {
        story.begin();
        story.writeEach(0, 4);
        primary = story.primary();
        follower = story.follower(0);
    }

    @Test
    void aPlannedMoveLosesNoRedundancy() {
        String old = story.replicaOn(primary);
        int before = story.cluster.api().written().size();

        replace(old);

        assertThat(story.cluster.api().written().stream().skip(before))
                .allMatch(authority -> authority.voters().size() == 3);
        assertThat(story.authority().voters())
                .contains(story.authority().retired().getFirst().replacement());
    }

    @Test
    void aFenceWaitsForWhatIsPublishingEvenAfterItsConnectionHasGone() {
        story.run(MOMENT);
        long head = story.sent(follower, Message.SyncAck.class)
                .getLast()
                .facts()
                .head()
                .lsn();
        follower.agent().loop().diskLatency(Latency.upTo(Duration.ofSeconds(1)));
        story.write(5);
        story.run(Duration.ofMillis(2));
        follower.agent().loop().diskLatency(story.cluster.shape().diskLatency());
        Envelope late = story.envelope(follower, SYNC);

        primary.kill();
        story.until("the fence", () -> story.reportOf(follower).promisedEpoch() > late.epoch());

        assertThat(story.reportOf(follower).position().lsn()).isEqualTo(head + 1);
        story.cluster.api().setUp(false);
        follower.cutPower();
        follower.start();
        story.run(MOMENT);
        assertThat(story.reportOf(follower).position().lsn())
                .as("after a power cut")
                .isEqualTo(head + 1);
        assertThat(story.forge(primary, follower, late)).containsExactly(new Message.Refused(Refusal.STALE_EPOCH));
    }

    @Test
    void aRetiredReplicaRefusesEveryFrameAfterARestartTooAndKeepsItsStoreUntilItIsDeleted() {
        String old = story.replicaOn(follower);
        Envelope late = story.envelope(follower, SYNC);
        replace(old);
        follower.setReachesApi(false);
        follower.cutPower();
        follower.start();
        story.frames.clear();
        story.writeEach(0, 4);
        story.run(WHILE);

        assertThat(story.frames).noneMatch(sent -> sent.to().equals(follower.name()));
        assertThat(story.forge(primary, follower, late)).containsExactly(new Message.Refused(Refusal.REPLICA_RETIRED));
        assertThat(story.reports.get(old).keptBytes())
                .isEqualTo(follower.disk().usedBytes("stores"))
                .isPositive();

        story.heal();
        story.cluster.api().request(old, ReplicaRequest.DELETE);
        story.until("the deletion", () -> follower.disk().files("stores").isEmpty());
    }

    @Test
    void anOpenSessionDoesNotDelayRetirement() {
        story.cluster.machines().forEach(machine -> story.cluster.network().holdBulk(primary.name(), machine.name()));
        story.cluster.api().edit(spec -> spec.replicas = 4);
        story.until("a rebuild", () -> !story.sessions.isEmpty());
        String learner = story.sessions.getFirst().replica();

        story.cluster.api().edit(spec -> spec.replicas = 3);
        story.run(MOMENT);

        assertThat(story.reports.get(learner).state()).isEqualTo(StoreState.RETIRED);
        assertThat(story.sessions.getLast().phase()).isEqualTo(SessionReport.Phase.FAILED);
    }

    @Test
    void aVersionBelowTheOneInForceOrAboveTheNewestIsRefusedOnAnOpenConnection() {
        Envelope right = story.envelope(follower, SYNC);
        for (int version : List.of(right.version() - 1, Envelope.VERSION + 1)) {
            var wrong =
                    new Envelope(version, right.clusterId(), right.volumeId(), right.replica(), right.epoch(), SYNC);

            assertThat(story.forge(primary, follower, wrong))
                    .containsExactly(new Message.Refused(Refusal.WRONG_VERSION));
        }
    }

    @Test
    void onlyThePrimarysNodeInThisClusterMayLead() {
        Envelope right = story.envelope(follower, SYNC);
        var laterEpoch = Envelope.of(story.authority(), right.replica(), right.epoch() + 1, SYNC);
        var otherCluster =
                new Envelope(right.version(), "other", right.volumeId(), right.replica(), right.epoch(), SYNC);
        List<Message> refused = List.of(new Message.Refused(Refusal.WRONG_ROLE));

        assertThat(story.forge(story.follower(1), follower, right)).isEqualTo(refused);
        assertThat(story.forge(story.spare(), follower, laterEpoch)).isEqualTo(refused);
        assertThat(story.forge(primary, follower, otherCluster)).isEqualTo(refused);
    }

    @Test
    void onlyTheAttachedNodeMayOpenOrUseAConnection() {
        Authority.Attachment attachment = story.authority().attachment();
        int value = story.read(0);
        var open = new Message.Open(1000, attachment.id(), attachment.incarnation());
        assertThat(story.forge(follower, primary, story.envelope(primary, open)))
                .containsExactly(new Message.ConnectionRefused(1000, Refusal.WRONG_ROLE));

        for (long connection = 0; connection < 50; connection++) {
            var trim = new Message.Request(connection, 1000, new Operation.Append(new Change.Zero(0, 1)));
            story.forge(follower, primary, story.envelope(primary, trim));
        }

        story.run(MOMENT);
        assertThat(story.read(0)).isEqualTo(value);
    }

    @Test
    void aNodeCannotAcknowledgeForAnotherNodesReplica() {
        Message.SyncAck last = story.sent(follower, Message.SyncAck.class).getLast();
        story.run(MOMENT);
        follower.freeze();
        story.follower(1).freeze();
        Request waiting = story.client().write(block(0));
        story.run(MOMENT);
        Position head =
                story.sent(primary, Message.WalData.class).getLast().records().last();
        var facts = new Facts(last.facts().storeId(), History.at(head), null, 0, 0);

        story.forge(story.spare(), primary, story.envelope(follower, new Message.SyncAck(last.round(), facts)));

        assertThat(waiting.answered()).isFalse();
    }

    @Test
    void aTruncatedFrameOrARottenBlockBreaksTheLinkAndHarmsNothing() {
        var write = Change.Write.of(0, Unpooled.wrappedBuffer(new byte[BLOCK_BYTES]));
        var records = new Records(Position.START, List.of(new WalRecord(new Position(1, 1), write)), Position.START);
        ByteBuf frame = Frames.encode(story.envelope(follower, new Message.WalData(records, null)));
        List<ByteBuf> malformed = Stream.concat(
                        IntStream.range(0, 200).mapToObj(length -> frame.copy(0, length)),
                        Stream.of(frame.copy().writeByte(0), frame.copy().setByte(frame.writerIndex() - 1, 1)))
                .toList();

        for (ByteBuf bytes : malformed) {
            story.until("a link", () -> follower.agent().endpoint().linked(primary.name()));
            follower.agent().receive(primary.name(), bytes);
            assertThat(follower.agent().endpoint().linked(primary.name())).isFalse();
        }

        assertThat(story.write(0)).isEqualTo(story.read(0));
    }

    private void replace(String replica) {
        story.cluster.api().request(replica, ReplicaRequest.REPLACE);
        story.until("the retirement", () -> !story.authority().retired().isEmpty());
        story.settle();
    }
}
