package io.keelson.cli.base;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Handles;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/// Finds the object that a word on the command line stands for.
record NameResolver(Cluster cluster) {
    private static final Set<String> CLAIM =
            Set.of("pvc", "pvcs", "claim", "persistentvolumeclaim", "persistentvolumeclaims");
    private static final Set<String> PERSISTENT_VOLUME = Set.of("pv", "persistentvolume", "persistentvolumes");

    /// @param kind in lower case and without its group; empty if none was given
    record Reference(String kind, String name) {
        static Reference parse(String text) {
            int slash = text.indexOf('/');
            String kind = text.substring(0, Math.max(0, slash)).toLowerCase(Locale.ROOT);
            return new Reference(kind.replaceFirst("(\\.v1alpha1)?\\.keelson\\.io$", ""), text.substring(slash + 1));
        }
    }

    Volume volume(String text) {
        Reference reference = Reference.parse(text);
        if (CLAIM.contains(reference.kind())) {
            return behind(boundTo(reference.name()));
        }
        return PERSISTENT_VOLUME.contains(reference.kind()) ? behind(reference.name()) : resolve(Volume.class, text);
    }

    <T extends HasMetadata> T resolve(Class<T> kind, String text) {
        Reference reference = Reference.parse(text);
        if (!reference.kind().isEmpty() && !spellings(kind).contains(reference.kind())) {
            String orClaim = kind == Volume.class ? ", or pvc/NAME with -n for its namespace" : "";
            throw Exit.USAGE.because("\"%s\" does not name a %s. Write NAME or %s/NAME%s."
                    .formatted(text, HasMetadata.getKind(kind), shortName(kind), orClaim));
        }
        return cluster.find(kind, reference.name()).orElseThrow(() -> missing(kind, reference.name()));
    }

    private static List<String> spellings(Class<? extends HasMetadata> kind) {
        var words = new ArrayList<String>(kind == StorageNode.class ? List.of("node", "nodes", "no") : List.of());
        words.addAll(List.of(shortName(kind), HasMetadata.getSingular(kind), HasMetadata.getPlural(kind)));
        return words;
    }

    private static String shortName(Class<?> kind) {
        ShortNames names = kind.getAnnotation(ShortNames.class);
        return names == null ? HasMetadata.getSingular(kind) : names.value()[0];
    }

    /// The list also tells a missing object from a missing CRD: it fails for the latter.
    private VerbException missing(Class<? extends HasMetadata> kind, String name) {
        var names = new ArrayList<String>();
        for (HasMetadata object :
                Calls.unlessForbidden(() -> cluster.list(kind)).orElse(List.of())) {
            names.add(nameOf(object));
            String claim = object.getMetadata().getAnnotations().getOrDefault(Names.CLAIM_ANNOTATION, "");
            if (claim.endsWith("/" + name)) {
                return Exit.NOT_FOUND.because("There is no Volume \"%s\". Did you mean pvc/%s -n %s?"
                        .formatted(name, name, claim.substring(0, claim.indexOf('/'))));
            }
        }
        String hint = Suggestions.question(name, names).orElse("kubectl get %s lists them.".formatted(shortName(kind)));
        return Exit.NOT_FOUND.because("There is no %s \"%s\". %s".formatted(HasMetadata.getKind(kind), name, hint));
    }

    private String boundTo(String name) {
        PersistentVolumeClaim claim = cluster.find(PersistentVolumeClaim.class, name)
                .orElseThrow(() -> Exit.NOT_FOUND.because(
                        "There is no claim \"%s\" in the namespace %s. Give its namespace with -n."
                                .formatted(name, cluster.namespace())));
        String bound = claim.getSpec().getVolumeName();
        if (bound == null || bound.isEmpty()) {
            throw Exit.NOT_FOUND.because("The claim %s has no volume yet. kubectl describe pvc %s -n %s says why."
                    .formatted(name, name, cluster.namespace()));
        }
        return bound;
    }

    private Volume behind(String name) {
        PersistentVolume persistent = cluster.find(PersistentVolume.class, name)
                .orElseThrow(() -> Exit.NOT_FOUND.because(
                        "There is no PersistentVolume \"%s\". kubectl get pv lists them.".formatted(name)));
        VolumeHandle handle = Handles.of(persistent)
                .orElseThrow(
                        () -> Exit.NOT_FOUND.because("The PersistentVolume %s is not Keelson's: its driver is not %s."
                                .formatted(name, Names.CSI_DRIVER)));
        return Handles.read(cluster.client(), handle)
                .orElseThrow(() -> Exit.NOT_FOUND.because(
                        "The Volume of the PersistentVolume %s is gone. kubectl keelson recover looks for its data."
                                .formatted(name)));
    }
}
