package io.keelson.e2e.kubelets;

import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.NamespaceCluster;
import java.util.Optional;
import java.util.function.Supplier;

/// A [Testbed] on which node3 is a virtual machine.
class VirtualTestbed extends Testbed {
    @Override
    Supplier<Cluster> chooseProvider() {
        Optional<String> obstacle = System.getenv("KEELSON_GUEST_KERNEL") == null
                ? Optional.of("They take Debian on x86-64, and ./dev kubelets test-virtual.")
                : NamespaceCluster.obstacle();
        if (obstacle.isPresent()) {
            throw notRun("THE TESTS ON THE VIRTUAL NODE DID NOT RUN, so claims on nbd are untested.", obstacle.get());
        }
        return NamespaceCluster::upWithVirtualNode;
    }

    @Override
    void setUp(Installation keelson) {
        keelson.cluster().load(keelson.packages().image(), keelson.packages().workloadImage());
        install(keelson);
    }

    /// With the operators on the other nodes, to spare the emulator two JVMs.
    static void install(Installation keelson) {
        keelson.user().run("label", "nodes", "node1", "node2", "emulated=false");
        keelson.install("--set-string=operator.nodeSelector.emulated=false");
    }
}
