package io.keelson.cli.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.cli.base.Resources;
import io.keelson.cli.doctor.Finding.Check;
import io.keelson.crds.Checkup;
import io.keelson.crds.Condition;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.crds.StoreReport;
import io.keelson.kube.objects.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// The checks of one StorageNode.
record NodeChecks(Examination facts, StorageNode node) {
    static final List<String> NAMES = List.of("agent", "version", "module", "disks", "locks", "peers", "kubelet");

    private static final Pattern KERNEL_WITHOUT_NBD = Pattern.compile("([0-4]\\.|5\\.([0-9]|1[0-3])(\\D|$)).*");

    /// What a dead agent last said is no longer true, so nothing else is checked for it.
    List<Finding> findings() {
        if (!facts.isRunning(node)) {
            return List.of(silence());
        }
        return Stream.of(
                        List.of(check("agent").ok("It is running."), version(), module()),
                        disks(),
                        locks(),
                        peers(),
                        List.of(kubelet()),
                        maintenance())
                .flatMap(List::stream)
                .toList();
    }

    private String name() {
        return Resources.name(node);
    }

    private Check check(String what) {
        return new Check("node/" + name(), what);
    }

    private Optional<Checkup> checkup() {
        return Optional.ofNullable(facts.checkups().get(name()));
    }

    private Optional<OwnPod> podOf(String component) {
        return facts.podsOf(component).stream()
                .filter(pod -> pod.node().equals(name()))
                .findFirst();
    }

    private Finding silence() {
        Optional<OwnPod> pod = podOf("agent");
        return check("agent")
                .problem(
                        "The agent is not running, or cannot reach the API server."
                                + pod.map(known -> " " + known.trouble()).orElse(""),
                        "Start the node and its agent. "
                                + pod.map(known -> known.howToLook() + " ").orElse("")
                                + "If the node is gone for good: kubectl delete knode " + name());
    }

    private Finding version() {
        StorageNode.Versions own = node.getSpec().versions();
        String text = "protocol %d, store %d and authority %d".formatted(own.protocol(), own.store(), own.authority());
        return facts.nodes().stream()
                .filter(other -> isBehind(own, other.getSpec().versions()))
                .findFirst()
                .map(other -> check("version")
                        .warning(
                                "The agent supports %s, and that of %s is newer. No volume gets new features until all are."
                                        .formatted(text, Resources.name(other)),
                                "Let the upgrade finish, or upgrade this agent."))
                .orElseGet(() -> check("version").ok("It supports " + text + "."));
    }

    private static boolean isBehind(StorageNode.Versions own, StorageNode.Versions other) {
        return own.protocol() < other.protocol() || own.store() < other.store() || own.authority() < other.authority();
    }

    private Finding module() {
        String driver = node.statusOrEmpty().deviceDriver();
        if (driver == null) {
            return check("module").skipped("The agent serves no kubelet, so it makes no block devices.");
        } else if (driver.equals("Nbd")) {
            return check("module").ok("Block devices use the kernel's nbd driver.");
        }
        Optional<OwnPod> stopped = podOf("fuse").filter(pod -> !pod.isReady());
        if (stopped.isPresent()) {
            return check("module")
                    .problem(
                            "Block devices need FUSE, which is not served. "
                                    + stopped.get().trouble(),
                            stopped.get().howToLook());
        }
        String restart = " With agent.deviceDriver at auto, then drain the node and restart its agent.";
        String fix = checkup()
                .filter(found -> found.nbdLoaded()
                        || KERNEL_WITHOUT_NBD.matcher(found.kernel()).matches())
                .map(found -> KERNEL_WITHOUT_NBD.matcher(found.kernel()).matches()
                        ? "Upgrade Linux from %s to 5.14 or later.".formatted(found.kernel())
                        : "The module is loaded by now.")
                .orElse(
                        "Install the kernel's nbd module, so that modprobe nbd works on the node. On Talos, add it to machine.kernel.modules.");
        return check("module").warning("Block devices use FUSE, which is slower than nbd.", fix + restart);
    }

    private List<Finding> disks() {
        StorageNode.Status status = node.statusOrEmpty();
        var findings = new ArrayList<Finding>();
        failing(StorageNode.DISKS_USABLE)
                .ifPresent(condition -> findings.add(
                        condition.reason().equals("Disk" + StorageNode.DiskState.Starting)
                                ? check("disks").warning(condition.message(), "Wait a moment.")
                                : check("disks")
                                        .problem(
                                                condition.message(),
                                                "Mount or repair the disk, or change agent.dataDirectories.")));
        failing(StorageNode.DISKS_HAVE_ROOM).ifPresent(condition -> {
            String fix = "Make room there. kubectl get krep shows what retired replicas keep.";
            findings.add(
                    condition.reason().equals("Disk" + StorageNode.DiskState.Full)
                            ? check("disks").problem(condition.message(), fix)
                            : check("disks").warning(condition.message(), fix));
        });
        status.disks().forEach(disk -> untestedFilesystem(disk).ifPresent(findings::add));
        strayStores().ifPresent(findings::add);
        long room = status.total(StorageNode.Disk::roomBytes);
        return findings.isEmpty()
                ? List.of(check("disks")
                        .ok("%d in use, with %s free.".formatted(status.disks().size(), Sizes.format(room))))
                : findings;
    }

    private Optional<Finding> strayStores() {
        List<String> replicas = node.statusOrEmpty().heldVolumes().stream()
                .filter(held -> held.authority() == null)
                .flatMap(held -> held.strays().keySet().stream())
                .sorted()
                .toList();
        return replicas.isEmpty()
                ? Optional.empty()
                : Optional.of(check("disks")
                        .warning(
                                "It has stores of replicas that belong on another node, and does not use them: %s."
                                        .formatted(String.join(", ", replicas)),
                                "A disk that has moved here is taken over once its old node is down. An outdated or"
                                        + " second copy never is: read what you need from it with the agent's command"
                                        + " image, then delete it from the directory stores and restart the agent."));
    }

    private Optional<Finding> untestedFilesystem(StorageNode.Disk disk) {
        return Optional.ofNullable(disk.filesystem())
                .map(StorageNode.Filesystem::type)
                .filter(type -> !type.equals("ext4") && !type.equals("xfs"))
                .map(type -> check("disks")
                        .warning(
                                "%s is on %s, and Keelson is tested only on ext4 and XFS.%s"
                                        .formatted(disk.path(), type, hazardOf(type)),
                                "Add a data directory on ext4 or XFS, then run kubectl keelson evacuate %s --disk %s"
                                        .formatted(name(), disk.path())));
    }

    private static String hazardOf(String filesystem) {
        return switch (filesystem) {
            case "btrfs", "zfs", "bcachefs" ->
                " It needs free space even to overwrite, so stores fail when it is full.";
            case "overlay" -> " If that is a container's own, the data goes with the container.";
            default -> "";
        };
    }

    private Optional<Condition> failing(String type) {
        return Condition.find(node.statusOrEmpty().conditions(), type).filter(condition -> !condition.holds());
    }

    /// An agent uses no disk that it cannot lock, so what is left to check is each store's own lock.
    private List<Finding> locks() {
        List<Finding> blocked = facts.replicas().stream()
                .filter(replica -> replica.getSpec().node().equals(name()))
                .flatMap(replica -> Stream.ofNullable(replica.statusOrEmpty().report())
                        .filter(report -> report.state() == StoreReport.State.Blocked)
                        .map(report -> check("locks")
                                .problem(
                                        "The store of %s cannot be opened: %s"
                                                .formatted(Resources.name(replica), report.detail()),
                                        "End the process that holds its lock, such as a second agent, and then restart this"
                                                + " agent. If a newer version wrote the store, upgrade this agent.")))
                .toList();
        return blocked.isEmpty() ? List.of(check("locks").ok("No other process holds a store.")) : blocked;
    }

    /// A peer that is down has a finding of its own.
    private List<Finding> peers() {
        var causes = new TreeMap<String, String>();
        node.statusOrEmpty().unreachablePeers().forEach(peer -> causes.put(peer, "no link for some seconds"));
        checkup().ifPresent(found -> found.unreachable().forEach(miss -> causes.put(miss.node(), miss.cause())));
        List<Finding> missed = facts.nodes().stream()
                .filter(peer -> causes.containsKey(Resources.name(peer)) && facts.isRunning(peer))
                .map(peer -> check("peers")
                        .problem(
                                "It cannot reach %s: %s."
                                        .formatted(Resources.name(peer), causes.get(Resources.name(peer))),
                                "Allow TCP from this node to %s port %d, and check that this is the address of %s."
                                        .formatted(
                                                peer.getSpec().address(),
                                                peer.getSpec().port(),
                                                Resources.name(peer))))
                .toList();
        if (!missed.isEmpty()) {
            return missed;
        }
        return List.of(check("peers")
                .ok(
                        checkup().isPresent()
                                ? "It reaches every node that is running."
                                : "It reaches the nodes that it shares a volume with. The others were not tried."));
    }

    private List<Finding> maintenance() {
        Maintenance state = node.statusOrEmpty().maintenanceOrNone();
        return state.needsAttention()
                ? List.of(check("maintenance")
                        .warning(String.join(" ", state.notes()), "It goes on by itself once that cause is gone."))
                : List.of();
    }

    private Finding kubelet() {
        Optional<OwnPod> stopped = podOf("mounter").filter(pod -> !pod.isReady());
        if (stopped.isPresent()) {
            return check("kubelet")
                    .problem(
                            "The mounter is not running, so new pods here get no volumes. "
                                    + stopped.get().trouble(),
                            stopped.get().howToLook());
        }
        Optional<JsonNode> registry = facts.csiNodes().stream()
                .filter(csiNode -> Examination.nameOf(csiNode).equals(name()))
                .findFirst();
        if (registry.isEmpty()) {
            return check("kubelet").skipped("No kubelet of this name is known.");
        }
        boolean registered = registry.get()
                .at("/spec/drivers")
                .valueStream()
                .anyMatch(driver -> driver.path("name").asText().equals(Names.CSI_DRIVER));
        String directory = checkup()
                .map(Checkup::kubeletDirectory)
                .map(path -> " in " + path)
                .orElse("");
        return registered
                ? check("kubelet").ok("The kubelet has found the driver" + directory + ".")
                : check("kubelet")
                        .problem(
                                "The kubelet has not found the driver" + directory + ", so pods here get no volumes.",
                                "Set the chart's kubeletDirectory to the kubelet's --root-dir.");
    }
}
