package io.keelson.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.crds.Scrub;
import org.junit.jupiter.api.Test;

class ScrubRequestTest {
    private static final long LATER = 2 * ScrubRequest.GRACE_PERIOD.toNanos();

    @Test
    void aScrubThatWasAskedForEarlierIsWaitedOutAndDoesNotCount() {
        var scrubRequest = new ScrubRequest("theirs", done("ancient", 0));
        assertThat(scrubRequest.mustAsk("theirs", done("ancient", 0), 0)).isFalse();

        assertThat(scrubRequest.mustAsk("theirs", done("theirs", 3), 1))
                .as("its caller may not have seen it yet")
                .isFalse();
        assertThat(scrubRequest.answer(done("theirs", 3))).isEmpty();
        assertThat(scrubRequest.mustAsk("theirs", done("theirs", 3), LATER)).isTrue();
        assertThat(scrubRequest.repairedBefore()).isEqualTo(3);
    }

    @Test
    void aScrubThatWasAskedForLaterIsShared() {
        var scrubRequest = new ScrubRequest("", Scrub.NONE);

        assertThat(scrubRequest.mustAsk("theirs", Scrub.NONE, 0)).isFalse();
        assertThat(scrubRequest.mustAsk("theirs", done("theirs", 0), LATER)).isFalse();
        assertThat(scrubRequest.answer(done("theirs", 0))).isPresent();
    }

    @Test
    void anAnnotationThatIsSetBackBringsNoOldResultToLife() {
        var scrubRequest = new ScrubRequest("in-git", done("in-git", 0));
        scrubRequest.asked("mine");

        assertThat(scrubRequest.mustAsk("in-git", done("in-git", 0), 0)).isTrue();
        assertThat(scrubRequest.answer(done("in-git", 0))).isEmpty();
    }

    private static Scrub done(String request, long repaired) {
        return new Scrub(1, 1, new Scrub.Finished(request, Scrub.Result.Clean, "", "", "", 0, repaired, 0), null);
    }
}
