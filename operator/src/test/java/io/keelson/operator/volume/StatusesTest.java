package io.keelson.operator.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.DeviceFailure;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.operator.Samples;
import io.keelson.operator.controller.Events;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class StatusesTest {
    private final Authority authority = Samples.authority("id", 1, "a");
    private final Volume volume = Samples.volume(authority, false);
    private final Optional<StorageNode.Attachment> listening = Optional.of(
            new StorageNode.Attachment("id", "attachment-1", "run", 1, 0, 0, List.of(), "uri", null, 0, null));

    private VolumeStatus status(
            Volume before, boolean serving, Optional<StorageNode.Attachment> attachment, Instant now) {
        return Statuses.of(
                before, Samples.plan(authority, serving, false), List.of(), attachment, Optional.empty(), now);
    }

    @Test
    void theSameFactsLaterGiveTheSameStatusAndNoEvent() {
        VolumeStatus first = status(volume, true, listening, Samples.NOW);
        VolumeStatus later = status(volume.withStatus(first), true, listening, Samples.NOW.plusSeconds(60));

        assertThat(later).isEqualTo(first);
        assertThat(Events.newObstacles(List.of(), first.conditions()))
                .extracting(Condition::reason)
                .containsExactly("NoFenceQuorum");
        assertThat(Events.newObstacles(first.conditions(), later.conditions())).isEmpty();
    }

    @Test
    void aFailedMountIsAConditionAndAnEventForAsLongAsItLasts() {
        var failure = new DeviceFailure("DeviceDead", "It is dead.", List.of("uid"));
        var dead = new StorageNode.Attachment("id", "attachment-1", "run", 1, 0, 0, List.of(), "uri", null, 0, failure);
        VolumeStatus before = status(volume, true, listening, Samples.NOW);

        VolumeStatus failed = status(volume.withStatus(before), true, Optional.of(dead), Samples.NOW);

        assertThat(Events.newObstacles(before.conditions(), failed.conditions()))
                .extracting(Condition::type, Condition::reason)
                .containsExactly(tuple("Mounted", "DeviceDead"));
        assertThat(status(volume.withStatus(failed), true, listening, Samples.NOW))
                .isEqualTo(before);
    }

    @Test
    void whereAVolumeWasFilledOutlastsAPlanThatDoesNotSay() {
        var filledAt = new Position(1, 9);
        Volume filled = volume.withStatus(volume.getStatus().with(null, filledAt, null, null));

        assertThat(volume.withStatus(status(filled, true, listening, Samples.NOW))
                        .filledAt())
                .contains(filledAt);
    }

    @Test
    void neitherANewAuthorityNorANewUriCanWait() {
        Plan plan = Samples.plan(authority, false, false);
        VolumeStatus shown = status(volume, false, listening, Samples.NOW);
        Volume waiting = volume.withStatus(shown);

        assertThat(Statuses.canWait(waiting, plan, shown)).isTrue();
        assertThat(Statuses.canWait(waiting, plan, status(waiting, true, listening, Samples.NOW)))
                .isFalse();
        assertThat(Statuses.canWait(waiting, Samples.plan(Samples.authority("id", 2, "a"), false, false), shown))
                .isFalse();
    }

    @Test
    void theUriAppearsOnceTheVolumeServesAndStaysWhileTheAgentRestarts() {
        assertThat(status(volume, false, listening, Samples.NOW).attachment().uri())
                .isNull();

        Volume serving = volume.withStatus(status(volume, true, listening, Samples.NOW));
        assertThat(status(serving, false, Optional.empty(), Samples.NOW)
                        .attachment()
                        .uri())
                .isEqualTo("uri");
    }
}
