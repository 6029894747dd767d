package io.keelson.agent.device;

import static io.keelson.agent.linux.ListeningSocket.MAX_UNIX_PATH_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;

/// Keelson's directory within the kubelet's, where the agent, the mounter and the FUSE pod find each other. No volume
/// is mounted in it.
public record PluginDirectory(Path path) {
    public static final String DRIVER = "csi.keelson.io";

    /// Makes the directory if it is missing.
    public static PluginDirectory in(Path kubeletDirectory) throws IOException {
        Path longest = registrationSocket(kubeletDirectory);
        if (longest.toString().getBytes(UTF_8).length > MAX_UNIX_PATH_BYTES) {
            throw new IOException("%s is longer than the %d bytes that a socket's path may have"
                    .formatted(longest, MAX_UNIX_PATH_BYTES));
        }
        return new PluginDirectory(
                Directories.makePrivate(kubeletDirectory.resolve("plugins").resolve(DRIVER)));
    }

    /// Where the kubelet looks for the driver.
    public static Path registrationSocket(Path kubeletDirectory) {
        return kubeletDirectory.resolve("plugins_registry").resolve(DRIVER + "-reg.sock");
    }

    public Path agentSocket() {
        return path.resolve("agent.sock");
    }

    public Path mounterSocket() {
        return path.resolve("mounter.sock");
    }

    public Path csiSocket() {
        return path.resolve("csi.sock");
    }

    public Path fuseSocket() {
        return path.resolve("fuse.sock");
    }
}
