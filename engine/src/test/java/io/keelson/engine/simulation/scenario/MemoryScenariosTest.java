package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.simulation.scenario.Story.MOMENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// An agent that is short of memory keeps next to nothing for a replica that is behind. Each story ends with the
/// volume healthy while memory is still short.
class MemoryScenariosTest {
    private static final int WRITES = 12;

    @RegisterExtension
    final Story story = new Story();

    private Machine slow;

    @BeforeEach
    void begin() {
        story.begin();
        slow = story.follower(0);
    }

    @Test
    void aFollowerRefusesWhatItsDiskCannotTake() {
        slow.agent().loop().setShortOfMemory(true);
        slow.agent().loop().hangDisk(Duration.ofSeconds(1));
        int before = slow.agent().loop().allocator().live();

        story.writeEach(0, WRITES);

        assertThat(story.sent(slow, Message.Refused.class)).contains(new Message.Refused(Refusal.OUT_OF_ORDER));
        assertThat(slow.agent().loop().allocator().live() - before).isLessThan(WRITES / 2);
    }

    @Test
    void aPrimaryStopsSendingToAFollowerThatDoesNotAnswer() {
        story.primary().agent().loop().setShortOfMemory(true);
        slow.freeze();

        story.writeEach(0, WRITES);

        assertThat(framesWithRecords(Message.WalData.class)).isEqualTo(2);
    }

    @Test
    void aCatchUpHasOneFrameInFlight() {
        story.primary().agent().loop().setShortOfMemory(true);
        slow.kill();
        story.writeEach(0, WRITES);
        story.cluster.network().holdBulk(story.primary().name(), slow.name());

        slow.start();
        story.until(
                "a session", () -> !story.sessions(SessionReport.Phase.ACCEPTED).isEmpty());
        story.run(MOMENT);

        assertThat(framesWithRecords(Message.SessionData.Wal.class)).isOne();
    }

    private long framesWithRecords(Class<? extends Message> type) {
        return story.frames.stream()
                .filter(sent -> sent.to().equals(slow.name()))
                .map(sent -> sent.envelope().message())
                .filter(type::isInstance)
                .filter(message -> !(message instanceof Message.WalData data
                        && data.records().list().isEmpty()))
                .count();
    }
}
