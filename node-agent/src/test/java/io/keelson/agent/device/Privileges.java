package io.keelson.agent.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/// Mounts and devices need root.
public final class Privileges {
    private Privileges() {}

    public static void needRoot() throws IOException {
        if (!Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0) || Files.notExists(Path.of("/dev/fuse"))) {
            String message = "NOT RUN: the tests of CSI need root, /dev/fuse and loop devices.";
            assertThat(System.getenv("CI")).as(message).isNull();
            System.err.println(message);
            abort(message);
        }
    }
}
