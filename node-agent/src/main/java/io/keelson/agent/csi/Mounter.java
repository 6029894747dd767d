package io.keelson.agent.csi;

import io.keelson.agent.device.DeviceDriver;
import io.keelson.telemetry.LogFlags;
import io.keelson.telemetry.Logs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// The mounter's command line. No I/O passes through this program, so it may be killed, or stuck, at any time.
@Command(
        name = "keelson-mounter",
        sortOptions = false,
        usageHelpAutoWidth = true,
        description = "Mounts Keelson's volumes for the kubelet of one node. It needs root and the host's process IDs.")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
public final class Mounter implements Callable<Integer> {
    /// Long enough for an agent to restart and learn of its attachments.
    private static final Duration ATTACH_TIMEOUT = Duration.ofSeconds(10);

    private static final Duration BETWEEN_EXAMINATIONS = Duration.ofSeconds(2);

    @Option(names = "--node", required = true, paramLabel = "NAME", description = "The name of this node.")
    String node;

    @Option(names = "--kubelet-dir", required = true, paramLabel = "DIR", description = "The kubelet's --root-dir.")
    Path kubeletDirectory;

    @Option(
            names = "--device-timeout-seconds",
            paramLabel = "SECONDS",
            description = "The same as the agent's. Default: ${DEFAULT-VALUE}.")
    int deviceTimeoutSeconds = DeviceDriver.DEFAULT_TIMEOUT_SECONDS;

    @Mixin
    LogFlags logFlags = new LogFlags();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        Logs.install();
        System.exit(new CommandLine(new Mounter()).setExpandAtFiles(false).execute(arguments));
    }

    @Override
    public Integer call() throws InterruptedException {
        Logs.onNode(node);
        try {
            var timing = new CsiServer.Timing(
                    ATTACH_TIMEOUT, Duration.ofSeconds(deviceTimeoutSeconds), BETWEEN_EXAMINATIONS);
            var server = new CsiServer(kubeletDirectory.toAbsolutePath().normalize(), node, timing);
            Runtime.getRuntime().addShutdownHook(new Thread(server::close, "shutdown"));
        } catch (IOException failure) {
            System.err.printf("Cannot use --kubelet-dir %s: %s.%n", kubeletDirectory, failure.getMessage());
            return 1;
        }
        Thread.currentThread().join();
        return 0;
    }
}
