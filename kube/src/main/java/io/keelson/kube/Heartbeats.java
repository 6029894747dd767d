package io.keelson.kube;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpecBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Names;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.Map;

/// Each agent renews a Lease in Keelson's namespace. Nobody watches Leases, so a beat costs one small write.
public final class Heartbeats {
    /// On the one Lease that all operators renew. It elects nobody: it tells the kubectl plugin that one of them
    /// runs.
    public static final String OPERATOR_LABEL = Names.GROUP + "/operator";

    private static final String OPERATOR_LEASE = "operator." + Names.GROUP;
    private static final String PREFIX = "keelson-";

    private Heartbeats() {}

    public static void renew(KubernetesClient client, String node) {
        renew(client, PREFIX + Names.nodeLabel(node), Map.of(Names.NODE_LABEL, Names.nodeLabel(node)), node);
    }

    public static void renewForOperators(KubernetesClient client) {
        renew(client, OPERATOR_LEASE, Map.of(OPERATOR_LABEL, "true"), OPERATOR_LEASE);
    }

    private static void renew(KubernetesClient client, String name, Map<String, String> labels, String holder) {
        var metadata = new ObjectMetaBuilder().withName(name).addToLabels(labels);
        var spec = new LeaseSpecBuilder().withHolderIdentity(holder).withRenewTime(ZonedDateTime.now(ZoneOffset.UTC));
        var lease = new Lease();
        lease.setMetadata(metadata.build());
        lease.setSpec(spec.build());
        client.resource(lease).fieldManager(Names.GROUP).forceConflicts().serverSideApply();
    }

    /// A live read. For each node it gives a value that changes with every beat; no two clocks are ever compared.
    public static Map<String, String> read(KubernetesClient client) {
        var beats = new HashMap<String, String>();
        for (Lease lease : Api.list(client.leases().withLabel(Names.NODE_LABEL))) {
            beats.put(lease.getSpec().getHolderIdentity(), lease.getMetadata().getResourceVersion());
        }
        return beats;
    }

    public static void forget(KubernetesClient client, String node) {
        client.leases().withName(PREFIX + Names.nodeLabel(node)).delete();
    }
}
