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

/// Loop devices over FUSE, for a kernel with no nbd driver. The FUSE pod owns them, and none outlives it.
///
/// @param supervisor that pod's socket
public record FuseDriver(Path supervisor, Duration timeout) implements DeviceDriver {
    @Override
    public String kind() {
        return "Fuse";
    }

    @Override
    public List<Device> list() throws IOException {
        List<String> words = ask(FuseMessages.LIST).orElse(List.of());
        var found = new ArrayList<Device>();
        for (int index = 0; index < words.size(); index += 2) {
            String kernelName = words.get(index + 1);
            DeviceName.parse(words.get(index)).ifPresent(name -> found.add(new Device(name, kernelName)));
        }
        return found;
    }

    @Override
    public Device create(DeviceName name, Path socket) throws IOException {
        return ask(FuseMessages.CREATE, name.text(), socket.toString(), Long.toString(timeout.toSeconds()))
                .map(words -> new Device(name, words.getFirst()))
                .orElseThrow(this::absent);
    }

    /// Grows the file under a loop device.
    public void growFile(Device device, long sizeBytes) throws IOException {
        var _ = ask(FuseMessages.GROW, device.name().text(), Long.toString(sizeBytes))
                .orElseThrow(this::absent);
    }

    /// The FUSE pod does that by itself.
    @Override
    public boolean reconnect(Device device, Path socket) {
        return true;
    }

    @Override
    public void leave(Device device) {}

    @Override
    public void remove(Device device) throws IOException {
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
