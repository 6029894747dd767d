package io.keelson.agent.device;

import io.keelson.agent.linux.LoopLimit;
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

/// Loop devices over FUSE, for a kernel with no nbd driver. The [FuseSupervisor] owns them, and none outlives it.
record FuseDriver(Path supervisor, Duration patience) implements DeviceDriver {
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
        return ask(FuseMessages.CREATE, name.text(), socket.toString(), Long.toString(patience.toSeconds()))
                .map(words -> new Device(name, words.getFirst()))
                .orElseThrow(() -> new IOException(
                        "This node uses FUSE in place of the nbd driver, and nothing answers on %s. Check that Keelson's FUSE pod runs on this node."
                                .formatted(supervisor)));
    }

    /// The supervisor does that by itself.
    @Override
    public void reconnect(Device device, Path socket) {}

    /// See [FuseFile].
    @Override
    public void grow(Device device, long sizeBytes) throws IOException {
        try (var limit = new LoopLimit(device.path())) {
            if (list().contains(device)) {
                limit.set(sizeBytes);
            }
        }
        if (device.sizeBytes() < sizeBytes) {
            throw new IOException("%s cannot grow: this node's FUSE pod is too old. Drain the node and delete that pod."
                    .formatted(device.path()));
        }
    }

    @Override
    public void leave(Device device) {}

    @Override
    public void remove(Device device) throws IOException {
        ask(FuseMessages.REMOVE, device.name().text());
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
