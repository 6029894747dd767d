package io.keelson.cli.base;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import io.fabric8.kubernetes.client.dsl.PodResource;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.ApiHttp;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// The API server, with the user's credentials. Every read is live.
///
/// @param namespace from `-n`, or else the context
public record Cluster(KubernetesClient client, String namespace) {
    private static final int MOST_CONFLICTS = 50;

    static Cluster connect(Flags flags) {
        Config config = Kubeconfig.load(flags);
        String namespace = requireNonNullElse(flags.namespace, requireNonNullElse(config.getNamespace(), "default"));
        if (!Names.isObjectName(namespace)) {
            throw Exit.USAGE.because("\"%s\" cannot be the name of a namespace.".formatted(namespace));
        }
        config.setNamespace(namespace);
        try {
            return new Cluster(newClient(config, ApiHttp.forCommands()), namespace);
        } catch (KubernetesClientException | IllegalArgumentException failure) {
            String message = "The server's address, a certificate or a key cannot be used: " + Api.describe(failure)
                    + ". Check them with kubectl config view.";
            throw new VerbException(Exit.NO_ACCESS, message, failure);
        }
    }

    /// A client for port-forwards. OkHttp would end a tunnel that has 16 MiB queued, or
    /// whose pings wait behind data; a transfer watches for silence by itself.
    public KubernetesClient newTunnelClient() {
        return newClient(client.getConfiguration(), new JdkHttpClientFactory());
    }

    private static KubernetesClient newClient(Config config, HttpClient.Factory http) {
        return new KubernetesClientBuilder()
                .withConfig(config)
                .withKubernetesSerialization(WarmUp.serialization())
                .withHttpClientFactory(http)
                .build();
    }

    /// All objects of a kind that has no namespace.
    public <T extends HasMetadata> List<T> list(Class<T> kind) {
        return Api.list(client.resources(kind));
    }

    /// The Replicas, Sessions or Snapshots that carry a volume's name.
    public <T extends HasMetadata> List<T> listOf(Class<T> kind, Volume volume) {
        return Api.list(client.resources(kind).withLabel(Names.VOLUME_LABEL, nameOf(volume)));
    }

    /// Keelson's own pods of one component, in any namespace.
    public FilterWatchListDeletable<Pod, PodList, PodResource> pods(String component) {
        return client.pods()
                .inAnyNamespace()
                .withLabels(Map.of("app.kubernetes.io/name", "keelson", "app.kubernetes.io/component", component));
    }

    /// For Kubernetes' own kinds, of which a verb needs a field or two: their types take long to load. A kind that
    /// the server does not have has no objects.
    ///
    /// @param path of a list, such as `/api/v1/nodes`
    public List<JsonNode> items(String path) {
        var items = new ArrayList<JsonNode>();
        String firstPage = path + (path.contains("?") ? "&" : "?") + "limit=" + Api.PAGE;
        String next = "";
        do {
            JsonNode page = document(firstPage + (next.isEmpty() ? "" : "&continue=" + URLEncoder.encode(next, UTF_8)));
            page.path("items").forEach(items::add);
            next = page.at("/metadata/continue").asText();
        } while (!next.isEmpty());
        return items;
    }

    /// A missing node if there is nothing at that path.
    public JsonNode document(String path) {
        return Documents.parse(requireNonNullElse(client.raw(path), ""));
    }

    /// @param name any text
    public <T extends HasMetadata> Optional<T> find(Class<T> kind, String name) {
        return Names.isObjectName(name)
                ? Optional.ofNullable(client.resources(kind).withName(name).get())
                : Optional.empty();
    }

    /// What the user means by `NAME` or `KIND/NAME`. If there is none, the failure suggests similar names.
    public <T extends HasMetadata> T named(Class<T> kind, String text) {
        return new NameResolver(this).resolve(kind, text);
    }

    /// As [#named], and also by `pvc/NAME` or `pv/NAME`.
    public Volume volume(String text) {
        return new NameResolver(this).volume(text);
    }

    /// The same object as it is now. Absent if that was deleted, even if another has its name.
    public <T extends HasMetadata> Optional<T> reread(T object) {
        String uid = object.getMetadata().getUid();
        return Optional.ofNullable(client.resource(object).get())
                .filter(fresh -> fresh.getMetadata().getUid().equals(uid));
    }

    /// As [#reread], but it fails if the object was deleted.
    public <T extends HasMetadata> T refresh(T object) {
        return reread(object)
                .orElseThrow(() -> Exit.NOT_FOUND.because(
                        "The %s %s was deleted meanwhile.".formatted(object.getKind(), nameOf(object))));
    }

    /// Merges fields into the spec, unless the object has changed since it was read. A null removes its field.
    public void updateSpec(HasMetadata object, Map<String, ?> fields) {
        Api.mergeIfUnchanged(client, object, Map.of(), fields);
    }

    /// As [#updateSpec], for one annotation. Returns the changed object.
    public HasMetadata annotate(HasMetadata object, String key, @Nullable String value) {
        Map<String, ?> metadata = Map.of("annotations", Collections.<String, @Nullable String>singletonMap(key, value));
        return Api.mergeIfUnchanged(client, object, metadata, Map.of());
    }

    /// Runs a step that reads, decides, and writes if nothing has changed, again until no other writer is faster.
    public static <T> T retryingConflicts(Supplier<T> step) {
        for (int attempt = 1; ; attempt++) {
            try {
                return step.get();
            } catch (KubernetesClientException failure) {
                if (failure.getCode() != HttpURLConnection.HTTP_CONFLICT || attempt == MOST_CONFLICTS) {
                    throw failure;
                }
            }
        }
    }
}
