package io.keelson.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.agent.Agent.DiskTags;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiskTagsTest {
    @Test
    void tagsBelongToTheirDirectoryHoweverItIsWritten() {
        var agent = new Agent();
        agent.diskTags = List.of(DiskTags.parse("/mnt/my=disk 1/=ssd, fast"), DiskTags.parse("/mnt/b=hdd"));

        assertThat(agent.tagsOf(Path.of("/mnt/./my=disk 1"))).containsExactly("ssd", "fast");
        assertThat(agent.tagsOf(Path.of("/mnt/c"))).isEmpty();
    }

    @Test
    void tagsWithoutADirectoryAreRefused() {
        assertThatThrownBy(() -> DiskTags.parse("ssd,fast")).hasMessageContaining("DIR=TAG,TAG");
    }
}
