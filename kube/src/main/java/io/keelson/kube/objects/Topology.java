package io.keelson.kube.objects;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.TopologySelectorTerm;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Where the pods of a PersistentVolume may run.
///
/// @param registered every node that can attach volumes says so by its label. Until then an affinity for the label
///     would keep pods off some of them, and Kubernetes lets nothing take it back.
public record Topology(boolean registered) {
    /// The node plugin reports it with the value `true`, and the kubelet makes it a label of the Node.
    public static final String ATTACHABLE = "topology." + Names.GROUP + "/attachable";

    public static Topology of(Collection<StorageNode> agents, Collection<Node> hosts) {
        Set<String> names = agents.stream().map(Metadata::nameOf).collect(Collectors.toSet());
        Set<Boolean> labelled = hosts.stream()
                .filter(host -> names.contains(host.getMetadata().getName()))
                .map(host -> "true".equals(host.getMetadata().getLabels().get(ATTACHABLE)))
                .collect(Collectors.toSet());
        return new Topology(labelled.equals(Set.of(true)));
    }

    /// Null if any node will do.
    ///
    /// @param allowed the `allowedTopologies` of the class
    public @Nullable VolumeNodeAffinity affinity(List<TopologySelectorTerm> allowed) {
        List<NodeSelectorTerm> terms = (allowed.isEmpty() ? Stream.of(new TopologySelectorTerm()) : allowed.stream())
                .map(this::requirements)
                .filter(requirements -> !requirements.isEmpty())
                .map(requirements -> new NodeSelectorTerm(requirements, List.of()))
                .toList();
        return terms.isEmpty() ? null : new VolumeNodeAffinity(new NodeSelector(terms));
    }

    private List<NodeSelectorRequirement> requirements(TopologySelectorTerm term) {
        Stream<NodeSelectorRequirement> asked = term.getMatchLabelExpressions().stream()
                .map(label -> new NodeSelectorRequirement(label.getKey(), "In", label.getValues()));
        var attachable = new NodeSelectorRequirement(ATTACHABLE, "In", List.of("true"));
        Stream<NodeSelectorRequirement> all = registered ? Stream.concat(asked, Stream.of(attachable)) : asked;
        return all.distinct().toList();
    }
}
