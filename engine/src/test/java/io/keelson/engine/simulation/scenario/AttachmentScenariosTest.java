package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.simulation.scenario.Story.MOMENT;
import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static io.keelson.engine.simulation.scenario.Story.block;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.simulation.cluster.Client;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// T1 to T4, and R12.
class AttachmentScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    @BeforeEach
    void begin() {
        story.begin();
    }

    @Test
    void aSupersededAttachmentCannotWriteEvenIfItStillRunsBesideItsPrimary() {
        Machine old = story.primary();
        Client superseded = story.client();
        old.setReachesApi(false);
        story.cluster.api().edit(spec -> spec.attachTo = story.spare().name());
        story.until(
                "the move",
                () -> story.authority().attachment().node().equals(story.spare().name()));
        int kept = story.write(7);

        Request late = superseded.write(block(7));
        story.run(WHILE);
        assertThat(late.answered()).isFalse();
        assertThat(story.failures).as("it has not learned of its end").isEmpty();
        story.heal();
        story.settle();

        assertThat(story.failures).containsExactly(BlockDevice.Failure.DETACHED);
        assertThat(story.read(7)).isEqualTo(kept);
    }

    @Test
    void aClientSeesOnlyAPauseWhenItsPrimaryDies() {
        story.attachTo(story.spare());
        Request held = story.client().write(block(1));
        story.primary().cutPower();

        story.await(held);

        assertThat(story.failures).isEmpty();
        assertThat(story.read(1)).isEqualTo(held.value(0));
    }

    @Test
    void aRestartedAttachmentDoesNoIoUntilItHasANewEpoch() {
        story.attachTo(story.spare());
        long epoch = story.authority().epoch();
        story.cluster.operators().forEach(operator -> operator.setPaused(true));
        story.spare().kill();
        story.spare().start();

        Request read = story.client().read(block(0));
        story.run(WHILE);
        assertThat(read.answered()).isFalse();

        story.cluster.operators().forEach(operator -> operator.setPaused(false));
        story.await(read);
        assertThat(story.authority().epoch()).isGreaterThan(epoch);
    }

    @Test
    void aDelayedOriginalCannotOverwriteWhatWasWrittenAfterItsResend() {
        story.attachTo(story.spare());
        story.await(story.client().zero(block(3)));
        Message.Request original =
                story.sent(story.spare(), Message.Request.class).getLast();
        Message.Open open = story.sent(story.spare(), Message.Open.class).getLast();
        story.cluster.network().sever(story.spare().name(), story.primary().name());
        int later = story.write(3);

        for (Message delayed : List.of(open, original)) {
            assertThat(story.forge(story.spare(), story.primary(), story.envelope(story.primary(), delayed)))
                    .containsExactly(new Message.ConnectionRefused(open.connection(), Refusal.STALE_CONNECTION));
        }

        story.run(MOMENT);
        assertThat(story.read(3)).isEqualTo(later);
    }

    @Test
    void withoutAQuorumAWriteWaitsAndReadsShowOnlyWhatIsCommitted() {
        int committed = story.write(2);
        story.follower(0).freeze();
        story.follower(1).freeze();

        Request waiting = story.client().write(block(2));
        story.run(WHILE);
        story.frames.clear();

        assertThat(story.read(2)).isEqualTo(committed);
        assertThat(story.frames).as("a read makes no round trip").isEmpty();
        assertThat(waiting.answered()).isFalse();
        story.follower(0).thaw();
        story.await(waiting);
    }

    @Test
    void concurrentWritesToPartsOfOneBlockAreAllKept() {
        List<Request> parts = IntStream.range(0, Cells.PER_BLOCK)
                .mapToObj(cell -> story.client().write(new Span(cell, cell + 1)))
                .toList();
        parts.forEach(story::await);

        Request whole = story.await(story.client().read(block(0)));

        IntStream.range(0, Cells.PER_BLOCK)
                .forEach(cell ->
                        assertThat(whole.value(cell)).isEqualTo(parts.get(cell).value(cell)));
    }
}
