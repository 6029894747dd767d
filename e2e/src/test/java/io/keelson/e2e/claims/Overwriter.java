package io.keelson.e2e.claims;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.system.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/// Plays a GitOps tool and a careless person: it overwrites a random object of any kind, again and again.
final class Overwriter implements AutoCloseable {
    private static final int LONGEST_PAUSE_MILLIS = 40;
    private static final List<String> METADATA = List.of("finalizers", "labels", "annotations", "ownerReferences");

    /// The object has gone or changed, or the API server will not have that spec.
    private static final Set<Integer> REFUSALS = Set.of(404, 409, 422);

    private static final List<Kind> KINDS = List.copyOf(EnumSet.complementOf(EnumSet.of(Kind.DEFINITION, Kind.EVENT)));

    private final KubernetesClient client;
    private final Random random;

    /// By UID, each object as it was first seen.
    private final Map<String, JsonNode> manifests = new HashMap<>();

    private final CompletableFuture<Void> work;
    private volatile boolean stopping;
    private int overwrites;

    Overwriter(KubernetesClient client, long seed) {
        this.client = client;
        random = new Random(seed);
        work = CompletableFuture.runAsync(this::run, Thread::startVirtualThread);
    }

    /// Returns how many overwrites the API server took.
    int stop() {
        close();
        return overwrites;
    }

    @Override
    public void close() {
        stopping = true;
        work.join();
    }

    private void run() {
        while (!stopping) {
            // Volumes have the most to lose.
            Kind kind = random.nextInt(3) == 0 ? Kind.VOLUME : KINDS.get(random.nextInt(KINDS.size()));
            var all = client.genericKubernetesResources(kind.context());
            List<GenericKubernetesResource> objects = all.list().getItems();
            if (!objects.isEmpty()) {
                try {
                    all.resource(overwrite(objects.get(random.nextInt(objects.size()))))
                            .update();
                    overwrites++;
                } catch (KubernetesClientException failure) {
                    if (!REFUSALS.contains(failure.getCode())) {
                        throw failure;
                    }
                }
            }
            Await.pause(Duration.ofMillis(random.nextInt(LONGEST_PAUSE_MILLIS)));
        }
    }

    /// One with `attachTo` would ask for an attachment by hand.
    private static JsonNode manifestOf(ObjectNode object) {
        ObjectNode manifest = object.deepCopy();
        manifest.withObjectProperty("spec").remove("attachTo");
        return manifest;
    }

    private GenericKubernetesResource overwrite(GenericKubernetesResource live) {
        ObjectNode object = client.getKubernetesSerialization().convertValue(live, ObjectNode.class);
        JsonNode manifest = manifests.computeIfAbsent(live.getMetadata().getUid(), _ -> manifestOf(object));
        ObjectNode metadata = object.withObjectProperty("metadata");
        var stripped = new ArrayList<>(METADATA);
        stripped.removeIf(_ -> random.nextBoolean());
        metadata.remove(stripped);
        if (random.nextInt(4) == 0 && manifest.get("metadata").has("annotations")) {
            metadata.set("annotations", manifest.at("/metadata/annotations"));
        }
        if (random.nextBoolean()) {
            object.set("spec", manifest.get("spec"));
        }
        return client.getKubernetesSerialization().convertValue(object, GenericKubernetesResource.class);
    }
}
