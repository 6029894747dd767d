package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/// Labels each Node with its agent's device driver, which keeps the FUSE pod off the nodes that use nbd.
record DriverLabels(KubernetesClient client, ClaimView view, Notices notices) {
    private static final String LABEL = Names.GROUP + "/device-driver";

    void pass(String name) {
        Optional<Node> node = ClaimView.find(view.nodes, name);
        if (node.isEmpty()
                || ClaimView.find(view.storageNodes, name)
                        .flatMap(cached -> changeOf(node.get(), cached))
                        .isEmpty()) {
            return;
        }
        // An outdated label would end a FUSE pod that serves devices, so the cache is not trusted.
        Optional.ofNullable(client.resources(StorageNode.class).withName(name).get())
                .flatMap(live -> changeOf(node.get(), live))
                .ifPresent(driver -> label(node.get(), driver));
    }

    private void label(Node node, String driver) {
        Api.mergeIfUnchanged(client, node, Map.of("labels", Map.of(LABEL, driver)), Map.of());
        if (driver.equals("fuse")) {
            notices.warn(
                    node,
                    "SlowDevices",
                    "Keelson's volumes use FUSE on this node, which is slower than the kernel's nbd driver. kubectl keelson doctor says how to get that.");
        }
    }

    private static Optional<String> changeOf(Node node, StorageNode agent) {
        return Optional.ofNullable(agent.statusOrEmpty().deviceDriver())
                .map(driver -> driver.toLowerCase(Locale.ROOT))
                .filter(driver -> !driver.equals(node.getMetadata().getLabels().get(LABEL)));
    }
}
