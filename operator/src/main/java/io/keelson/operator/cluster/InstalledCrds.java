package io.keelson.operator.cluster;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Definitions;
import io.keelson.crds.Names;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Keelson's CRDs in the API server.
public record InstalledCrds(KubernetesClient client) {
    private static final Logger LOG = LoggerFactory.getLogger(InstalledCrds.class);

    /// Applies this version's CRDs, but none over a newer one. It is for the start alone: CRDs that a person deletes
    /// stay deleted. Returns whether all are being served.
    public boolean install() {
        boolean established = true;
        for (CustomResourceDefinition ours : Definitions.all()) {
            established &= Definitions.established(apply(ours));
        }
        return established;
    }

    private CustomResourceDefinition apply(CustomResourceDefinition ours) {
        CustomResourceDefinition live = client.resource(ours).get();
        if (live != null) {
            if (Definitions.revision(live) > Definitions.REVISION) {
                LOG.warn("{} is from a newer version of Keelson, and is left as it is", nameOf(live));
                return live;
            }
            // A newer operator may be starting at the same moment.
            ours.getMetadata().setResourceVersion(live.getMetadata().getResourceVersion());
        }
        return client.resource(ours).fieldManager(Names.GROUP).forceConflicts().serverSideApply();
    }
}
