package io.keelson.cli.doctor;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.cli.base.Documents;
import io.keelson.cli.base.Resources;
import io.keelson.cli.doctor.Finding.Check;
import io.keelson.crds.Checkup;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.StoreReport;
import io.keelson.kube.objects.Sizes;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/// The checks of one StorageNode.
record NodeChecks(ClusterFacts facts, StorageNode node, List<Finding> findings) {
    static final List<String> NAMES = List.of("agent", "version", "module", "disks", "locks", "peers", "kubelet");

    private static final Pattern KERNEL_WITHOUT_NBD = Pattern.compile("([0-4]\\.|5\\.([0-9]|1[0-3])(\\D|$)).*");

    /// What a dead agent last said is no longer true, so nothing else is checked for it.
    void run() {
        if (!facts.isRunning(node)) {
            silence(check("agent"));
            return;
        }
        check("agent").ok("It is running.");
        version(check("version"));
        module(check("module"));
        disks(check("disks"));
        locks(check("locks"));
        peers(check("peers"));
        kubelet(check("kubelet"));
        maintenance(check("maintenance"));
    }

    private String name() {
        return nameOf(node);
    }

    private Check check(String what) {
        return new Check("node/" + name(), what, findings);
    }

    private Optional<Checkup> checkup() {
        return Optional.ofNullable(facts.checkups().get(name()));
    }

    private Optional<OwnPod> podOf(String component) {
        return facts.podsOf(component).stream()
                .filter(pod -> pod.node().equals(name()))
                .findFirst();
    }

    private void silence(Check check) {
        Optional<OwnPod> pod = podOf("agent");
        check.problem(
                "The agent is not running, or cannot reach the API server."
                        + pod.map(known -> " " + known.trouble()).orElse(""),
                "Start the node and its agent. "
                        + pod.map(known -> known.howToLook() + " ").orElse("")
                        + "If the node is gone for good: kubectl delete knode " + name());
    }

    private void version(Check check) {
        StorageNode.Versions own = node.getSpec().versions();
        String text = "protocol %d, store %d and authority %d".formatted(own.protocol(), own.store(), own.authority());
        facts.nodes().stream()
                .filter(other -> isBehind(own, other.getSpec().versions()))
                .findFirst()
                .ifPresent(other -> check.warning(
                        "The agent supports %s, and that of %s is newer. No volume gets new features until all are."
                                .formatted(text, nameOf(other)),
                        "Let the upgrade finish, or upgrade this agent."));
        check.ok("It supports " + text + ".");
    }

    private static boolean isBehind(StorageNode.Versions own, StorageNode.Versions other) {
        return own.protocol() < other.protocol() || own.store() < other.store() || own.authority() < other.authority();
    }

    private void module(Check check) {
        String driver = node.statusOrEmpty().deviceDriver();
        OwnPod fuse = podOf("fuse").orElse(null);
        if (driver == null) {
            check.skipped("The agent serves no kubelet, so it makes no block devices.");
        } else if (driver.equals("Nbd")) {
            check.ok("Block devices use the kernel's nbd driver.");
        } else if (fuse != null && !fuse.isReady()) {
            check.problem("Block devices need FUSE, which is not served. " + fuse.trouble(), fuse.howToLook());
        } else {
            String restart = " With agent.deviceDriver at auto, then drain the node and restart its agent.";
            check.warning("Block devices use FUSE, which is slower than nbd.", howToGetNbd() + restart);
        }
    }

    private String howToGetNbd() {
        String kernel = checkup().map(Checkup::kernel).orElse("");
        if (KERNEL_WITHOUT_NBD.matcher(kernel).matches()) {
            return "Upgrade Linux from %s to 5.14 or later.".formatted(kernel);
        }
        return checkup().filter(Checkup::nbdLoaded).isPresent()
                ? "The module is loaded by now."
                : "Install the kernel's nbd module, so that modprobe nbd works on the node. On Talos, add it to machine.kernel.modules.";
    }

    private void disks(Check check) {
        StorageNode.Status status = node.statusOrEmpty();
        Resources.failing(node, StorageNode.DISKS_USABLE).ifPresent(condition -> {
            if (condition.reason().equals("Disk" + StorageNode.DiskState.Starting)) {
                check.warning(condition.message(), "Wait a moment.");
            } else {
                check.problem(condition.message(), "Mount or repair the disk, or change agent.dataDirectories.");
            }
        });
        Resources.failing(node, StorageNode.DISKS_HAVE_ROOM).ifPresent(condition -> {
            String fix = "Make room there. kubectl get krep shows what retired replicas keep.";
            if (condition.reason().equals("Disk" + StorageNode.DiskState.Full)) {
                check.problem(condition.message(), fix);
            } else {
                check.warning(condition.message(), fix);
            }
        });
        status.disks().forEach(disk -> filesystem(check, disk));
        strayStores(check);
        long room = status.total(StorageNode.Disk::roomBytes);
        check.ok("%d in use, with %s free.".formatted(status.disks().size(), Sizes.format(room)));
    }

    private void strayStores(Check check) {
        List<String> replicas = node.statusOrEmpty().heldVolumes().stream()
                .filter(held -> held.authority() == null)
                .flatMap(held -> held.strays().keySet().stream())
                .sorted()
                .toList();
        if (!replicas.isEmpty()) {
            check.warning(
                    "It has stores of replicas that belong on another node, and does not use them: %s."
                            .formatted(String.join(", ", replicas)),
                    "A disk that has moved here is taken over once its old node is down. An outdated or"
                            + " second copy never is: read what you need from it with the agent's command"
                            + " image, then delete it from the directory stores and restart the agent.");
        }
    }

    private void filesystem(Check check, StorageNode.Disk disk) {
        String type = disk.filesystem() == null ? null : disk.filesystem().type();
        if (type != null && !type.equals("ext4") && !type.equals("xfs")) {
            String untested = "%s is on %s, and Keelson is tested only on ext4 and XFS.".formatted(disk.path(), type);
            String fix = "Add a data directory on ext4 or XFS, then run kubectl keelson evacuate %s --disk %s"
                    .formatted(name(), disk.path());
            check.warning(untested + hazardOf(type), fix);
        }
    }

    private static String hazardOf(String filesystem) {
        return switch (filesystem) {
            case "btrfs", "zfs", "bcachefs" ->
                " It needs free space even to overwrite, so stores fail when it is full.";
            case "overlay" -> " If that is a container's own, the data goes with the container.";
            default -> "";
        };
    }

    /// An agent uses no disk that it cannot lock, so what is left to check is each store's own lock.
    private void locks(Check check) {
        for (Replica replica : facts.replicas()) {
            StoreReport report = replica.statusOrEmpty().report();
            boolean here = replica.getSpec().node().equals(name());
            if (here && report != null && report.state() == StoreReport.State.Blocked) {
                check.problem(
                        "The store of %s cannot be opened: %s".formatted(nameOf(replica), report.detail()),
                        "End the process that holds its lock, such as a second agent, and then restart this"
                                + " agent. If a newer version wrote the store, upgrade this agent.");
            }
        }
        check.ok("No other process holds a store.");
    }

    /// A peer that is down has a finding of its own.
    private void peers(Check check) {
        var causes = new TreeMap<String, String>();
        node.statusOrEmpty().unreachablePeers().forEach(peer -> causes.put(peer, "no link for some seconds"));
        checkup().ifPresent(found -> found.unreachable().forEach(miss -> causes.put(miss.node(), miss.cause())));
        for (StorageNode peer : facts.nodes()) {
            String name = nameOf(peer);
            if (causes.containsKey(name) && facts.isRunning(peer)) {
                StorageNode.Spec spec = peer.getSpec();
                String fix = "Allow TCP from this node to %s port %d, and check that this is the address of %s."
                        .formatted(spec.address(), spec.port(), name);
                check.problem("It cannot reach %s: %s.".formatted(name, causes.get(name)), fix);
            }
        }
        String partly = "It reaches the nodes that it shares a volume with. The others were not tried.";
        check.ok(checkup().isPresent() ? "It reaches every node that is running." : partly);
    }

    private void maintenance(Check check) {
        Maintenance state = node.statusOrEmpty().maintenanceOrNone();
        if (state.needsAttention()) {
            check.warning(String.join(" ", state.notes()), "It goes on by itself once that cause is gone.");
        }
    }

    private void kubelet(Check check) {
        OwnPod mounter = podOf("mounter").orElse(null);
        Optional<Boolean> registered = facts.csiNodes().stream()
                .filter(csiNode -> Documents.nameOf(csiNode).equals(name()))
                .map(csiNode ->
                        csiNode.at("/spec/drivers").findValuesAsText("name").contains(Names.CSI_DRIVER))
                .findFirst();
        String path = checkup().map(Checkup::kubeletDirectory).orElse(null);
        String directory = path == null ? "" : " in " + path;
        if (mounter != null && !mounter.isReady()) {
            String effect = "The mounter is not running, so new pods here get no volumes. ";
            check.problem(effect + mounter.trouble(), mounter.howToLook());
        } else if (registered.isEmpty()) {
            check.skipped("No kubelet of this name is known.");
        } else if (!registered.get()) {
            check.problem(
                    "The kubelet has not found the driver" + directory + ", so pods here get no volumes.",
                    "Set the chart's kubeletDirectory to the kubelet's --root-dir.");
        }
        check.ok("The kubelet has found the driver" + directory + ".");
    }
}
