package io.keelson.operator.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.operator.Samples;
import org.junit.jupiter.api.Test;

class ProvisionedSpaceTest {
    private final ProvisionedSpace provisioning = new ProvisionedSpace();

    @Test
    void aPlacementCountsWhileItIsBeingWrittenAndAfterwardsOnlyIfItWas() {
        Authority first = Samples.authority("first", 1, "a");
        Authority second = Samples.authority("second", 1, "a");
        provisioning.reserve(first);
        provisioning.reserve(second);
        assertThat(provisioning.bytesOn("a", "a")).isEqualTo(200);

        provisioning.settle(first, true);
        provisioning.settle(second, false);
        assertThat(provisioning.bytesOn("a", "a")).isEqualTo(100);

        provisioning.forget("first");
        assertThat(provisioning.bytesOn("a", "a")).isZero();
    }

    @Test
    void aWatchThatIsBehindDoesNotUndoAPlacement() {
        provisioning.record(Samples.authority("id", 2, "b"));
        provisioning.record(Samples.authority("id", 1, "a"));
        assertThat(provisioning.bytesOn("a", "a")).isZero();
        assertThat(provisioning.bytesOn("b", "b")).isEqualTo(100);
    }
}
