package io.keelson.agent.cluster;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.crds.Checkup;
import io.keelson.crds.StorageNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Examines this node when its StorageNode asks for that. Agents keep links only to nodes that share a volume with
/// them, so nothing else would find a closed port before the first replica needs it.
final class Checkups {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);

    private final @Nullable Path kubeletDirectory;
    private final Runnable finished;
    private @Nullable Checkup own;
    private boolean running;

    Checkups(@Nullable Path kubeletDirectory, Runnable finished) {
        this.kubeletDirectory = kubeletDirectory;
        this.finished = finished;
    }

    /// What to publish. It starts a checkup, in the background, if the annotation has a value that is not answered.
    synchronized @Nullable Checkup latest(StorageNode self, Supplier<List<StorageNode>> nodes) {
        Checkup latest = own != null ? own : self.statusOrEmpty().checkup();
        String request = self.getMetadata().getAnnotations().get(Checkup.REQUEST_ANNOTATION);
        if (request != null && !running && (latest == null || !latest.request().equals(request))) {
            running = true;
            List<StorageNode> peers = nodes.get().stream()
                    .filter(node -> !nameOf(node).equals(nameOf(self)))
                    .filter(StorageNode::isReady)
                    .toList();
            Thread.startVirtualThread(() -> finish(examine(request, peers)));
        }
        return latest;
    }

    private void finish(Checkup found) {
        synchronized (this) {
            own = found;
            running = false;
        }
        finished.run();
    }

    private Checkup examine(String request, List<StorageNode> peers) {
        List<CompletableFuture<Optional<Checkup.Miss>>> attempts = peers.stream()
                .map(peer -> CompletableFuture.supplyAsync(() -> tryConnect(peer), Thread::startVirtualThread))
                .toList();
        String kernel = System.getProperty("os.version", "");
        boolean hasNbd = Files.exists(Path.of("/sys/module/nbd"));
        List<Checkup.Miss> misses = attempts.stream()
                .flatMap(attempt -> attempt.join().stream())
                .sorted(Comparator.comparing(Checkup.Miss::node))
                .toList();
        return new Checkup(request, kernel, hasNbd, Objects.toString(kubeletDirectory, null), misses);
    }

    private static Optional<Checkup.Miss> tryConnect(StorageNode peer) {
        StorageNode.Spec where = peer.getSpec();
        try (var socket = new Socket()) {
            socket.connect(new InetSocketAddress(InetAddress.ofLiteral(where.address()), where.port()), (int)
                    CONNECT_TIMEOUT.toMillis());
            return Optional.empty();
        } catch (IOException | IllegalArgumentException failure) {
            return Optional.of(
                    new Checkup.Miss(nameOf(peer), requireNonNullElse(failure.getMessage(), "no connection")));
        }
    }
}
