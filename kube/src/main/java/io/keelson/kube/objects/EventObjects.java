package io.keelson.kube.objects;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.EventSourceBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;

/// Makes the Events that tell people what happened to an object.
public final class EventObjects {
    private EventObjects() {}

    public static Event of(String component, HasMetadata object, boolean warning, String reason, String message) {
        String name = object.getMetadata().getName();
        String namespace = object.getMetadata().getNamespace();
        String now = Times.now();
        return new EventBuilder()
                // The events of cluster-scoped objects live in this namespace.
                .withNewMetadata()
                .withNamespace(requireNonNullElse(namespace, "default"))
                .withGenerateName(name + "-")
                .endMetadata()
                .withNewInvolvedObject()
                .withApiVersion(object.getApiVersion())
                .withKind(object.getKind())
                .withNamespace(namespace)
                .withName(name)
                .withUid(object.getMetadata().getUid())
                .endInvolvedObject()
                .withSource(new EventSourceBuilder().withComponent(component).build())
                .withType(warning ? "Warning" : "Normal")
                .withReason(reason)
                .withMessage(message)
                .withFirstTimestamp(now)
                .withLastTimestamp(now)
                .withCount(1)
                .build();
    }
}
