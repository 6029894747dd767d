package io.keelson.operator.node;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.operator.cluster.Watches;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Notices;
import io.keelson.operator.controller.Requeue;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/// Labels each Node with its agent's device driver, which keeps the FUSE pod off the nodes that use nbd.
public final class DriverLabels extends Controller<Node> {
    private static final String LABEL = Names.GROUP + "/device-driver";

    private final KubernetesClient client;
    private final SharedIndexInformer<StorageNode> agents;
    private final Notices notices;

    public DriverLabels(KubernetesClient client, Watches watches, Notices notices, Clock clock) {
        super("label nodes", watches.hosts(), clock);
        this.client = client;
        this.notices = notices;
        agents = watches.storageNodes();
    }

    @Override
    protected void watch() {
        Api.listen(agents, agent -> wake(agent.getMetadata().getName()));
    }

    @Override
    protected Requeue pass(Node node) {
        String name = node.getMetadata().getName();
        // An outdated label would end a FUSE pod that serves devices, so the cache is not trusted.
        Api.cached(agents, name)
                .flatMap(cached -> changeOf(node, cached))
                .map(_ -> client.resources(StorageNode.class).withName(name).get())
                .flatMap(live -> changeOf(node, live))
                .ifPresent(driver -> label(node, driver));
        return Requeue.ON_EVENT;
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
