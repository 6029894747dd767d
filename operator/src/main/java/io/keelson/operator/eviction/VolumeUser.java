package io.keelson.operator.eviction;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import io.keelson.operator.claims.ClaimView;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.controller.ApiClient;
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
record VolumeUser(Pod pod, Set<String> volumes, List<String> unfenced) {
    static final String REASON = "EvictionByKeelson";

    /// On a pod, as a label or an annotation.
    static final String EVICT = Names.GROUP + "/evict-on-node-loss";

    /// A live read of the pods on a node that use a Keelson volume.
    static List<VolumeUser> readAll(ApiClient api, ClaimView view, String node) {
        return Api.list(api.client().pods().inAnyNamespace().withField("spec.nodeName", node)).stream()
                .map(pod -> of(pod, view::volumeBehind))
                .filter(user ->
                        !user.volumes().isEmpty() && (user.isMarkedForEviction() || !Conditions.hasEnded(user.pod())))
                // A pod that was deleted by force lingers until its finalizers are off.
                .filter(user -> !Objects.equals(user.pod().getMetadata().getDeletionGracePeriodSeconds(), 0L))
                .toList();
    }

    /// @param keelsonVolume gives the volume behind a claim's `namespace/name`, if that is Keelson's
    static VolumeUser of(Pod pod, Function<String, Optional<String>> keelsonVolume) {
        var volumes = new TreeSet<String>();
        var unfenced = new ArrayList<String>();
        for (var mount : pod.getSpec().getVolumes()) {
            Optional<String> claim = mount.getEphemeral() != null
                    ? Optional.of(nameOf(pod) + "-" + mount.getName())
                    : Optional.ofNullable(mount.getPersistentVolumeClaim()).map(source -> source.getClaimName());
            Optional<String> volume = claim.map(
                            name -> Cache.namespaceKeyFunc(pod.getMetadata().getNamespace(), name))
                    .flatMap(keelsonVolume);
            volume.ifPresent(volumes::add);
            boolean disposable = mount.getEmptyDir() != null
                    || mount.getConfigMap() != null
                    || mount.getSecret() != null
                    || mount.getProjected() != null
                    || mount.getDownwardAPI() != null
                    || mount.getImage() != null;
            if (volume.isEmpty() && !disposable) {
                unfenced.add(mount.getName());
            }
        }
        return new VolumeUser(pod, volumes, unfenced);
    }

    /// Its eviction was decided. That is finished even if the node returns, since the pod has lost its disks.
    boolean isMarkedForEviction() {
        return Conditions.isDisrupted(pod, REASON);
    }

    /// Whether it was put on its node after that time. The two times are from two clocks, so a pod that has run
    /// there does not count whatever they say.
    boolean cameAfter(Instant lostSince) {
        return "Pending".equals(pod.getStatus().getPhase())
                && Instant.parse(pod.getMetadata().getCreationTimestamp()).isAfter(lostSince);
    }

    /// Any value but `true` opts out, so that a typing error evicts nothing.
    boolean optsOut() {
        return Stream.of(pod.getMetadata().getLabels(), pod.getMetadata().getAnnotations())
                .flatMap(marks -> Stream.ofNullable(marks.get(EVICT)))
                .anyMatch(value -> !value.equalsIgnoreCase("true"));
    }
}
