package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/// A pod, and what it mounts.
///
/// @param volumes the names of its Keelson volumes
/// @param unfenced the pod's names for the volumes that could still be written from the old node
record Tenant(Pod pod, Set<String> volumes, List<String> unfenced) {
    static final String DISRUPTION = "DisruptionTarget";
    static final String REASON = "EvictionByKeelson";

    /// @param keelsonVolume gives the volume behind a claim's `namespace/name`, if that is Keelson's
    static Tenant of(Pod pod, Function<String, Optional<String>> keelsonVolume) {
        var volumes = new TreeSet<String>();
        var unfenced = new ArrayList<String>();
        for (var mount : pod.getSpec().getVolumes()) {
            Optional<String> claim = mount.getEphemeral() != null
                    ? Optional.of(pod.getMetadata().getName() + "-" + mount.getName())
                    : Optional.ofNullable(mount.getPersistentVolumeClaim()).map(source -> source.getClaimName());
            Optional<String> volume = claim.map(
                            name -> Cache.namespaceKeyFunc(pod.getMetadata().getNamespace(), name))
                    .flatMap(keelsonVolume);
            volume.ifPresent(volumes::add);
            boolean disposable = Stream.of(
                            mount.getEmptyDir(),
                            mount.getConfigMap(),
                            mount.getSecret(),
                            mount.getProjected(),
                            mount.getDownwardAPI(),
                            mount.getImage())
                    .anyMatch(Objects::nonNull);
            if (volume.isEmpty() && !disposable) {
                unfenced.add(mount.getName());
            }
        }
        return new Tenant(pod, volumes, unfenced);
    }

    /// Its eviction was decided. That is finished even if the node returns, since the pod has lost its disks.
    boolean condemned() {
        return pod.getStatus().getConditions().stream()
                .anyMatch(condition -> DISRUPTION.equals(condition.getType())
                        && "True".equals(condition.getStatus())
                        && REASON.equals(condition.getReason()));
    }

    /// Whether it was put on its node after that time. The two times are from two clocks, so a pod that has run
    /// there does not count whatever they say.
    boolean cameAfter(Instant lostSince) {
        return "Pending".equals(pod.getStatus().getPhase())
                && Instant.parse(pod.getMetadata().getCreationTimestamp()).isAfter(lostSince);
    }

    static boolean ended(Pod pod) {
        return Set.of("Succeeded", "Failed").contains(pod.getStatus().getPhase());
    }

    /// Any value but `true` opts out, so that a typing error evicts nothing.
    boolean optsOut() {
        return Stream.of(pod.getMetadata().getLabels(), pod.getMetadata().getAnnotations())
                .flatMap(marks -> Stream.ofNullable(marks.get(Marks.EVICT)))
                .anyMatch(value -> !value.equalsIgnoreCase("true"));
    }
}
