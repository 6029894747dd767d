package io.keelson.agent.device;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MountTest {
    /// Any pod can put one in the node's table, through a `subPath`.
    @Test
    void aCarriageReturnInAPathEndsNoLine() {
        String table = """
                40 30 8:1 /data\r /pods/a/volume-subpaths/0 rw - ext4 /dev/sda1 rw
                41 30 43:0 / /pods/b/mount rw - ext4 /dev/nbd0 rw
                """;

        assertThat(Mount.linesOf(table).map(Mount::parse).map(Mount::root)).containsExactly("/data\r", "/");
    }
}
