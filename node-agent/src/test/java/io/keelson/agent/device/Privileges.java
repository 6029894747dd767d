package io.keelson.agent.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/// What tests of real devices need from the machine. Without it they say so loudly, and in CI they fail.
public final class Privileges {
    private Privileges() {}

    public static void needRoot() throws IOException {
        need(
                Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0) && Files.exists(Path.of("/dev/fuse")),
                "the tests of CSI need root, /dev/fuse and loop devices");
    }

    public static void need(boolean present, String reason) {
        if (!present) {
            assertThat(System.getenv("CI")).as(reason).isNull();
            System.err.println("NOT RUN: " + reason + ".");
            abort(reason);
        }
    }
}
