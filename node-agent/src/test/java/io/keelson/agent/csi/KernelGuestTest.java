package io.keelson.agent.csi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.device.Privileges;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Runs [GuestScenario] on Debian's kernel, since most build machines cannot load the nbd module.
@Tag("long")
class KernelGuestTest {
    @Test
    void volumesWorkOnTheKernelsNbdDriver() throws IOException {
        String kernel = System.getenv("KEELSON_GUEST_KERNEL");
        Privileges.need(
                kernel != null, "the test of the nbd driver needs Debian on x86-64, and ./dev test or ./dev guest");
        var command = new ArrayList<>(List.of("src/test/guest/run.sh", kernel));
        command.addAll(GuestAgent.javaCommand(GuestScenario.class));

        Process guest = new ProcessBuilder(command).redirectErrorStream(true).start();
        var console = new ArrayList<String>();
        try (BufferedReader output = guest.inputReader(UTF_8)) {
            output.lines().forEach(line -> {
                System.out.println(line);
                console.add(line);
                if (line.equals(GuestScenario.GAVE_UP)) {
                    // A thread that waits on a device would keep the guest from ending.
                    guest.descendants().forEach(ProcessHandle::destroy);
                }
            });
        }

        assertThat(console).contains(GuestScenario.ALL_PASSED, "guest status: 0");
    }
}
