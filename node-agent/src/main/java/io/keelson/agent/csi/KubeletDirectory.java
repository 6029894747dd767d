package io.keelson.agent.csi;

import static java.util.Objects.requireNonNull;

import io.grpc.StatusException;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.linux.PinnedPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/// The kubelet's directory, which is all that this pod shares with the node. The kubelet may know it by another name,
/// as on MicroK8s. A mount that the kubelet does not see would leave the pod with a directory of the node's own disk,
/// so each path is compared with what the kubelet's process finds there.
final class KubeletDirectory {
    private final Path path;
    private volatile long kubeletProcess;

    /// One place, as the kubelet and as this process name it.
    record Place(Path kubelets, Path own) {}

    KubeletDirectory(Path path) throws IOException {
        Path registry = requireNonNull(PluginDirectory.registrationSocket(path).getParent());
        if (!Files.isDirectory(registry)) {
            throw new IOException(
                    "it has no plugins_registry, so no kubelet uses it. Give the kubelet's --root-dir: /var/lib/kubelet on most nodes, /var/lib/k0s/kubelet on k0s");
        }
        this.path = path.toRealPath();
    }

    Path path() {
        return path;
    }

    /// Whoever has last connected to the CSI socket counts as the kubelet.
    void calledBy(long process) {
        kubeletProcess = process;
    }

    /// Empty if nothing of Keelson's can be mounted there.
    Optional<Place> find(String text) throws IOException, StatusException {
        Path wanted = parse(text);
        try (var parent = asKubeletSees(requireNonNull(wanted.getParent()))) {
            for (int first = 0; first < wanted.getNameCount(); first++) {
                Path own = path.resolve(wanted.subpath(first, wanted.getNameCount()));
                Path ownParent = requireNonNull(own.getParent());
                if (parent.isAt(ownParent) && ownParent.toRealPath().startsWith(path)) {
                    return Optional.of(new Place(wanted, own));
                }
            }
            return Optional.empty();
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    Place require(String text) throws IOException, StatusException {
        Optional<Place> found = find(text);
        if (found.isEmpty()) {
            throw Refusals.failedPrecondition(
                    "The kubelet asks for a mount in %s, which is no directory within %s, so the pod would write to the node's own disk. Set the chart's kubeletDirectory to the kubelet's --root-dir, and use bind mounts in place of links within it.",
                    realNameOf(requireNonNull(parse(text).getParent())), path);
        }
        return found.get();
    }

    /// Whether the kubelet finds there what this process does.
    boolean shows(Place place) throws IOException, StatusException {
        try (var seen = asKubeletSees(place.kubelets)) {
            return seen.isAt(place.own);
        }
    }

    StatusException unseen(Place place) throws IOException, StatusException {
        return Refusals.failedPrecondition(
                "A mount within %s does not reach the kubelet at %s, so the pod would write to the node's own disk. Set the chart's kubeletDirectory to the kubelet's --root-dir.",
                path, realNameOf(place.kubelets));
    }

    private Path realNameOf(Path kubelets) throws IOException, StatusException {
        try (var seen = asKubeletSees(kubelets)) {
            return seen.realName();
        } catch (NoSuchFileException _) {
            return kubelets;
        }
    }

    private PinnedPath asKubeletSees(Path kubelets) throws IOException, StatusException {
        long process = kubeletProcess;
        if (Files.notExists(Path.of("/proc", Long.toString(process)))) {
            throw Refusals.failedPrecondition(
                    "The mounter cannot see the kubelet's process, to check that its mounts reach it. Run it with hostPID.");
        }
        return PinnedPath.seenBy(process, kubelets);
    }

    private static Path parse(String text) throws StatusException {
        if (!text.startsWith("/")
                || text.contains("\0")
                || Path.of(text).normalize().getParent() == null) {
            throw Refusals.invalid("'%s' is no absolute path below the root.", text);
        }
        return Path.of(text).normalize();
    }
}
