package io.keelson.agent.device;

import java.io.IOException;
import java.net.ConnectException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/// Asks the supervisor of the node's FUSE pod, which listens on a socket.
public record FuseClient(Path supervisor) {
    /// Empty if no supervisor runs, since no device outlives it.
    public List<Device> list() throws IOException {
        List<String> words = ask(FuseMessages.LIST).orElse(List.of());
        var found = new ArrayList<Device>();
        for (int index = 0; index < words.size(); index += 2) {
            String kernelName = words.get(index + 1);
            DeviceName.parse(words.get(index)).ifPresent(name -> found.add(new Device(name, kernelName)));
        }
        return found;
    }

    Device create(DeviceName name, Path socket, Duration timeout) throws IOException {
        return ask(FuseMessages.CREATE, name.text(), socket.toString(), Long.toString(timeout.toSeconds()))
                .map(words -> new Device(name, words.getFirst()))
                .orElseThrow(this::absent);
    }

    /// Grows the file under a loop device.
    public void growFile(Device device, long sizeBytes) throws IOException {
        var _ = ask(FuseMessages.GROW, device.name().text(), Long.toString(sizeBytes))
                .orElseThrow(this::absent);
    }

    void remove(Device device) throws IOException {
        ask(FuseMessages.REMOVE, device.name().text());
    }

    private IOException absent() {
        return new IOException(
                "This node uses FUSE in place of the nbd driver, and nothing answers on %s. Check that Keelson's FUSE pod runs on this node."
                        .formatted(supervisor));
    }

    /// Empty if no supervisor runs.
    private Optional<List<String>> ask(String... request) throws IOException {
        if (Files.notExists(supervisor)) {
            return Optional.empty();
        }
        try (var channel = SocketChannel.open(UnixDomainSocketAddress.of(supervisor))) {
            FuseMessages.send(channel, List.of(request));
            List<String> answer = FuseMessages.receive(channel);
            if (!answer.getFirst().equals(FuseMessages.DONE)) {
                throw new IOException(answer.getLast());
            }
            return Optional.of(answer.subList(1, answer.size()));
        } catch (ConnectException _) {
            return Optional.empty();
        }
    }
}
