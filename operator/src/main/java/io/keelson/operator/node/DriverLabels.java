package io.keelson.operator.node;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.Node;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Informer;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Notices;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/// Labels each Node with its agent's device driver, which keeps the FUSE pod off the nodes that use nbd.
public final class DriverLabels extends Controller<Node> {
    private static final String LABEL = Names.GROUP + "/device-driver";

    private final Informer<StorageNode> agents;
    private final Notices notices;

    public DriverLabels(ApiClient api, ClusterView view, Notices notices, Clock clock) {
        super("label nodes", view.hosts, api, clock);
        this.notices = notices;
        agents = view.storageNodes;
        agents.listen(agent -> wake(nameOf(agent)));
    }

    @Override
    protected void pass(Node node) {
        String name = nameOf(node);
        // An outdated label would end a FUSE pod that serves devices, so the cache is not trusted.
        agents.get(name)
                .flatMap(cached -> changeOf(node, cached))
                .flatMap(_ -> api.get(StorageNode.class, name))
                .flatMap(live -> changeOf(node, live))
                .ifPresent(driver -> label(node, driver));
    }

    private void label(Node node, String driver) {
        api.patchMetadata(node, Map.of("labels", Map.of(LABEL, driver)));
        if (driver.equals("fuse")) {
            String message =
                    "Keelson's volumes use FUSE on this node, which is slower than the kernel's nbd driver. kubectl keelson doctor says how to get that.";
            notices.warn(node, "SlowDevices", message);
        }
    }

    private static Optional<String> changeOf(Node node, StorageNode agent) {
        return Optional.ofNullable(agent.statusOrEmpty().deviceDriver())
                .map(driver -> driver.toLowerCase(Locale.ROOT))
                .filter(driver -> !driver.equals(node.getMetadata().getLabels().get(LABEL)));
    }
}
