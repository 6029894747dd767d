package io.keelson.devtools.kubelets;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/// A Deployment that writes to its claim without end, reads each write back from the device, and logs it once it is
/// synced. Any I/O error ends its container.
public record Writer(Kubectl kubectl, String name) {
    private static final Pattern ACKNOWLEDGEMENT = Pattern.compile("synced (\\S+) at (\\S+)");

    /// @param seconds since its kernel booted, so all nodes but a virtual one share the clock
    public record Acknowledgement(String entry, double seconds) {}

    /// @param node where it runs while that node is well
    public static Writer create(Kubectl kubectl, String name, String node, String storageClass) {
        String pause = kubectl.cluster().isEmulated() ? "0.5" : "0.03";
        kubectl.apply(
                Kubectl.manifest("writer", Map.of("NAME", name, "NODE", node, "CLASS", storageClass, "PAUSE", pause)));
        return new Writer(kubectl, name);
    }

    /// The clock of the acknowledgements.
    public static double clockSeconds() {
        return Double.parseDouble(
                Folders.read(Path.of("/proc/uptime")).orElseThrow().replaceAll(" .*", ""));
    }

    public Resource awaitPod(Predicate<String> onNode) {
        return kubectl.awaitReadyPod(name, onNode);
    }

    /// Read on the node, which may be cut off from the API server.
    public List<Acknowledgement> acknowledgements(Resource pod) {
        String logs = "/var/log/pods/*_" + pod.text("/metadata/uid") + "/writer/*.log";
        return ACKNOWLEDGEMENT
                .matcher(kubectl.cluster().on(Kubectl.nodeOf(pod), "sh", "-c", "cat " + logs))
                .results()
                .map(line -> new Acknowledgement(line.group(1), Double.parseDouble(line.group(2))))
                .toList();
    }

    /// Waits for some more writes, and returns all so far.
    public List<Acknowledgement> awaitProgress(Resource pod) {
        int enough = acknowledgements(pod).size() + 5;
        return kubectl.awaitOne(
                pod.name() + " to write",
                () -> Optional.of(acknowledgements(pod)).filter(all -> all.size() >= enough));
    }

    /// The entries on the volume, read past the page cache.
    public List<String> journal(Resource pod) {
        return kubectl.run("exec", pod.name(), "--", "dd", "if=/data/journal", "bs=1M", "iflag=direct", "status=none")
                .lines()
                .toList();
    }

    public void scale(int pods) {
        kubectl.run("scale", "deployment", name, "--replicas=" + pods);
    }

    /// Deletes its claim too.
    public void delete() {
        kubectl.run("delete", "deployment,pvc", name, kubectl.timeout());
    }
}
