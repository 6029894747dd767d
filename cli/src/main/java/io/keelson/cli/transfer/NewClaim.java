package io.keelson.cli.transfer;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.TopologySelectorTerm;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.authority.Authority;
import io.keelson.authority.VolumeHandle;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Explanations;
import io.keelson.cli.base.VerbException;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.ClaimObjects;
import io.keelson.kube.objects.ClassParameters;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.Metadata;
import io.keelson.kube.objects.RefusalException;
import io.keelson.kube.objects.Setup;
import io.keelson.kube.objects.Topology;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The claim and the PersistentVolume that an import ends with. Each names the other, so nothing else can bind.
///
/// @param stamp that of the imported file; empty for a pipe or a device
record NewClaim(
        Cluster cluster,
        String name,
        String volume,
        Setup.Binding binding,
        String reclaimPolicy,
        ClassParameters parameters,
        List<TopologySelectorTerm> allowedTopologies,
        String stamp) {
    /// On a Volume until its claim is made: which file it was imported from.
    private static final String UNCLAIMED = Names.GROUP + "/unclaimed-import";

    private static final String DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";

    static NewClaim of(
            Cluster cluster,
            String name,
            String volume,
            @Nullable String className,
            boolean block,
            ImageSource source) {
        if (!Names.isObjectName(name)) {
            throw Exit.USAGE.because(
                    "\"%s\" cannot be a claim's name. Use lower-case letters, digits, '-' and '.'.".formatted(name));
        }
        Optional<StorageClass> chosen = choose(cluster, className);
        Optional<Superblock> filesystem = block ? Optional.empty() : Superblock.in(source.head());
        String fsType = filesystem.map(Superblock::mountableType).orElse(null);
        var binding = new Setup.Binding(
                chosen.map(Metadata::nameOf).orElse(""),
                fsType == null ? "Block" : "Filesystem",
                fsType,
                List.of("ReadWriteOnce"),
                chosen.map(StorageClass::getMountOptions).orElse(List.of()),
                false);
        return new NewClaim(
                cluster,
                name,
                volume,
                binding,
                chosen.map(StorageClass::getReclaimPolicy).orElse("Retain"),
                chosen.map(NewClaim::parametersOf).orElse(ClassParameters.DEFAULTS),
                chosen.map(StorageClass::getAllowedTopologies).orElse(List.of()),
                source.stamp().orElse(""));
    }

    /// Unless one is named: the default class if that is Keelson's, or else the chart's, or else the only one.
    private static Optional<StorageClass> choose(Cluster cluster, @Nullable String className) {
        List<StorageClass> ours = cluster.list(StorageClass.class).stream()
                .filter(found -> Names.CSI_DRIVER.equals(found.getProvisioner()))
                .sorted(Comparator.comparing(found -> !isDefault(found)))
                .toList();
        List<String> names = ours.stream().map(Metadata::nameOf).toList();
        if (className == null && (ours.size() < 2 || isDefault(ours.getFirst()))) {
            return ours.stream().findFirst();
        }
        int index = names.indexOf(requireNonNullElse(className, "keelson"));
        if (index < 0) {
            throw Exit.USAGE.because("Give --storage-class a class of Keelson's. This cluster has: %s."
                    .formatted(names.isEmpty() ? "none" : String.join(", ", names)));
        }
        return Optional.of(ours.get(index));
    }

    private static boolean isDefault(StorageClass storageClass) {
        return "true".equals(storageClass.getMetadata().getAnnotations().get(DEFAULT_CLASS));
    }

    private static ClassParameters parametersOf(StorageClass storageClass) {
        try {
            return ClassParameters.of(storageClass);
        } catch (RefusalException refusal) {
            throw Exit.REFUSED.because(refusal.explanation());
        }
    }

    String key() {
        return cluster.namespace() + "/" + name;
    }

    Map<String, String> annotations() {
        return Map.of(Names.CLAIM_ANNOTATION, key(), Names.BINDING_ANNOTATION, binding.text(), UNCLAIMED, stamp);
    }

    /// Whether an earlier run has filled the volume from the same file, and stopped short of this claim.
    boolean isLastStepFor(Volume existing) {
        Map<String, String> found = existing.getMetadata().getAnnotations();
        return !stamp.isEmpty()
                && !existing.isMarkedForDeletion()
                && NewVolume.filled(existing).isPresent()
                && found.entrySet().containsAll(annotations().entrySet());
    }

    /// Has the API server refuse now what it would refuse after hours: a name that is taken, a quota, a right.
    void dryRun(long sizeBytes) {
        PersistentVolume sample = persistentVolume(new VolumeHandle(volume, null), sizeBytes);
        try {
            cluster.client().resource(sample).dryRun().create();
            cluster.client().resource(ClaimObjects.claimFor(sample)).dryRun().create();
        } catch (KubernetesClientException failure) {
            VerbException explained = Explanations.of(failure);
            String message = "The claim cannot be made, so nothing was imported. " + explained.getMessage();
            throw new VerbException(explained.exit(), message, failure);
        }
    }

    void create(Authority filled) {
        var handle = new VolumeHandle(volume, filled.volumeId());
        PersistentVolume wanted = persistentVolume(handle, filled.spec().sizeBytes());
        if (!cluster.find(PersistentVolume.class, volume).flatMap(Handles::of).equals(Optional.of(handle))) {
            cluster.client().resource(wanted).create();
        }
        var claim = cluster.client().resource(ClaimObjects.claimFor(wanted));
        PersistentVolumeClaim found = claim.get();
        if (found == null || !volume.equals(found.getSpec().getVolumeName())) {
            claim.create();
        }
        Cluster.retryingConflicts(() -> cluster.annotate(cluster.volume(volume), UNCLAIMED, null));
    }

    String describe() {
        return "Its claim is %s, %s."
                .formatted(key(), binding.fsType() == null ? "a raw block device" : "with " + binding.fsType());
    }

    private PersistentVolume persistentVolume(VolumeHandle handle, long sizeBytes) {
        var claim = ClaimObjects.reference(cluster.namespace(), name, null);
        var affinity = topology().affinity(allowedTopologies);
        return ClaimObjects.persistentVolume(volume, handle, sizeBytes, binding, reclaimPolicy, claim, affinity);
    }

    /// For a user who may not list nodes, the operator adds the affinity later.
    private Topology topology() {
        try {
            return Topology.of(cluster.list(StorageNode.class), cluster.list(Node.class));
        } catch (KubernetesClientException failure) {
            if (Api.denied(failure)) {
                return new Topology(false);
            }
            throw failure;
        }
    }
}
