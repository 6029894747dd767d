package io.keelson.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.cli.Samples;
import io.keelson.cli.status.Verify.Verdict;
import io.keelson.crds.Scrub;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class VerdictTest {
    @Test
    void onlyAWholeResultOverAllWantedReplicasVerifies() {
        assertThat(Arrays.stream(Scrub.Result.values())
                        .filter(result -> judge(3, result, 0).verified()))
                .containsExactly(Scrub.Result.Clean, Scrub.Result.Repaired);
        assertThat(Scrub.Result.values())
                .noneMatch(result -> judge(4, result, 0).verified());
    }

    @Test
    void whatTheScrubBeforeRepairedIsTold() {
        assertThat(judge(3, Scrub.Result.Clean, 2).text()).contains("Repaired", "repaired 2");
    }

    private static Verdict judge(int wanted, Scrub.Result result, long repairedBefore) {
        return Verdict.of(
                Samples.volume("demo", wanted, "phase: Healthy"),
                new Scrub.Finished("", result, "", "", "", 0, 0, 0),
                repairedBefore);
    }
}
