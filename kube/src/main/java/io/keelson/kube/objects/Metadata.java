package io.keelson.kube.objects;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Reads the metadata of any object.
public final class Metadata {
    private Metadata() {}

    public static String nameOf(HasMetadata object) {
        return object.getMetadata().getName();
    }

    public static String versionOf(HasMetadata object) {
        return object.getMetadata().getResourceVersion();
    }

    public static Map<String, String> labelsOf(@Nullable HasMetadata object) {
        return object == null
                ? Map.of()
                : requireNonNullElse(object.getMetadata().getLabels(), Map.of());
    }

    /// An empty one counts as absent.
    public static Optional<String> annotationOf(HasMetadata object, String key) {
        return Optional.ofNullable(object.getMetadata().getAnnotations())
                .map(annotations -> annotations.get(key))
                .filter(value -> !value.isEmpty());
    }
}
