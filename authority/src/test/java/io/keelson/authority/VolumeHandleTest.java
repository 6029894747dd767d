package io.keelson.authority;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class VolumeHandleTest {
    @Test
    void anIdFollowsItsDataToANewNameAndMeansNoLaterVolume() {
        var handle = VolumeHandle.parse("data/first");

        assertThat(handle.matches("recovered", "first")).isTrue();
        assertThat(handle.matches("data", "second")).isFalse();
    }

    @Test
    void aNameAloneMeansWhicheverVolumeHasIt() {
        var handle = VolumeHandle.parse("data");

        assertThat(handle.matches("data", "second")).isTrue();
        assertThat(handle.matches("other", "second")).isFalse();
    }
}
