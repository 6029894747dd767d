package io.keelson.agent.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.crds.Scrub;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScrubPlanTest {
    private static final Instant NOW = Instant.parse("2027-01-31T00:00:00Z");
    private static final Optional<Duration> WEEKLY = Optional.of(Duration.ofDays(7));
    private static final Scrub.Running HALF_WAY =
            new Scrub.Running("", NOW.toString(), 0, 500, List.of("a"), 1, 0, 0, "", "");

    @Test
    void oneRunsInTheBackgroundAndItIsTheOneThatHasBeenDueForLongest() {
        var idle = List.of(
                scrubbed("due", 8, Scrub.Result.Clean),
                scrubbed("overdue", 20, Scrub.Result.Clean),
                scrubbed("fresh", 1, Scrub.Result.Clean));

        assertThat(next(idle, List.of(true), WEEKLY)).containsExactly("overdue");
        assertThat(next(idle, List.of(false), WEEKLY)).isEmpty();
        assertThat(next(idle, List.of(), Optional.empty())).isEmpty();
        assertThat(next(idle.subList(2, 3), List.of(), WEEKLY)).isEmpty();
    }

    @Test
    void aTimeFromAClockThatWasFarAheadStopsNoScrub() {
        var unscrubbed = new ScrubPlan.Candidate("new", NOW.plus(Duration.ofDays(365)), "", Scrub.NONE, false);

        assertThat(next(List.of(scrubbed("ahead", -365, Scrub.Result.Clean)), List.of(), WEEKLY))
                .containsExactly("ahead");
        assertThat(next(List.of(unscrubbed), List.of(), WEEKLY)).containsExactly("new");
        assertThat(next(List.of(scrubbed("skewed", -1, Scrub.Result.Clean)), List.of(), WEEKLY))
                .isEmpty();
    }

    @Test
    void anInterruptedScrubGoesFirstAndGoesOnWhereItWas() {
        var interrupted = new ScrubPlan.Candidate("interrupted", NOW, "", new Scrub(1, 1, null, HALF_WAY), false);

        assertThat(next(List.of(scrubbed("overdue", 20, Scrub.Result.Clean), interrupted), List.of(), WEEKLY))
                .containsExactly("interrupted");
        assertThat(ScrubPlan.progress(interrupted.start(NOW)).nextBlock()).isEqualTo(500);
    }

    @Test
    void aRequestRunsAtOnceFromTheStartAndOnlyOnce() {
        var asked = new ScrubPlan.Candidate("asked", NOW, "now", new Scrub(1, 1, null, HALF_WAY), false);
        var answered = new ScrubPlan.Candidate(
                "answered", NOW, "now", new Scrub(1, 2, ScrubPlan.finished(asked.start(NOW), NOW), null), false);

        assertThat(next(List.of(asked, answered), List.of(false), Optional.empty()))
                .containsExactly("asked");
        assertThat(asked.start(NOW).nextBlock()).isZero();
    }

    @Test
    void aScrubThatMissedAReplicaIsSoonRepeated() {
        assertThat(next(List.of(scrubbed("missed", 1, Scrub.Result.Incomplete)), List.of(), WEEKLY))
                .containsExactly("missed");
    }

    @ParameterizedTest
    @CsvSource({
        "0,0,'','',Clean",
        "1,0,'','',Repaired",
        "1,0,'',away,Incomplete",
        "1,0,differs,away,Differed",
        "1,1,differs,away,Damaged"
    })
    void theWorstFindingIsTheResult(long repaired, long lost, String difference, String gap, Scrub.Result result) {
        var run = new Scrub.Running("", NOW.toString(), 0, 0, List.of(), 1, repaired, lost, difference, gap);

        assertThat(ScrubPlan.finished(run, NOW).result()).isEqualTo(result);
    }

    private static ScrubPlan.Candidate scrubbed(String name, int daysAgo, Scrub.Result result) {
        String time = NOW.minus(Duration.ofDays(daysAgo)).toString();
        return new ScrubPlan.Candidate(
                name,
                Instant.EPOCH,
                "",
                new Scrub(1, 1, new Scrub.Finished("", result, "", time, time, 0, 0, 0), null),
                false);
    }

    private static List<String> next(
            List<ScrubPlan.Candidate> idle, List<Boolean> running, Optional<Duration> interval) {
        return ScrubPlan.next(idle, running, interval, NOW).stream()
                .map(ScrubPlan.Candidate::volumeId)
                .toList();
    }
}
