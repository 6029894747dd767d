package io.keelson.cli.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.ApiHttp;
import java.net.HttpURLConnection;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/// The API server, with the user's credentials. Every read is live.
public final class Cluster {
    private static final int MOST_CONFLICTS = 50;

    private final KubernetesClient client;
    private final String namespace;

    private Cluster(KubernetesClient client, String namespace) {
        this.client = client;
        this.namespace = namespace;
    }

    static Cluster connect(Flags flags) {
        Config config = Kubeconfig.load(flags);
        String namespace = requireNonNullElse(flags.namespace, requireNonNullElse(config.getNamespace(), "default"));
        if (!Names.isObjectName(namespace)) {
            throw VerbException.usage("\"%s\" cannot be the name of a namespace.".formatted(namespace));
        }
        config.setNamespace(namespace);
        try {
            return new Cluster(
                    new KubernetesClientBuilder()
                            .withConfig(config)
                            .withKubernetesSerialization(WarmUp.serialization())
                            .withHttpClientFactory(ApiHttp.forCommands())
                            .build(),
                    namespace);
        } catch (KubernetesClientException | IllegalArgumentException failure) {
            throw new VerbException(
                    Exit.NO_ACCESS,
                    "The server's address, a certificate or a key cannot be used: %s. Check them with kubectl config view."
                            .formatted(Api.describe(failure)),
                    failure);
        }
    }

    public KubernetesClient client() {
        return client;
    }

    /// A client for port-forwards. OkHttp would end a tunnel that has 16 MiB queued, or
    /// whose pings wait behind data; a transfer watches for silence by itself.
    public KubernetesClient newTunnelClient() {
        return new KubernetesClientBuilder()
                .withConfig(client.getConfiguration())
                .withKubernetesSerialization(WarmUp.serialization())
                .withHttpClientFactory(new JdkHttpClientFactory())
                .build();
    }

    /// From `-n`, or else the context.
    public String namespace() {
        return namespace;
    }

    /// All objects of a kind that has no namespace.
    public <T extends HasMetadata> List<T> list(Class<T> kind) {
        return Api.list(client.resources(kind));
    }

    /// The Replicas, Sessions or Snapshots that carry a volume's name.
    public <T extends HasMetadata> List<T> listOf(Class<T> kind, Volume volume) {
        return Api.list(client.resources(kind).withLabel(Names.VOLUME_LABEL, Resources.name(volume)));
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

    public Replica replica(String text) {
        return named(Replica.class, text);
    }

    public StorageNode node(String text) {
        return named(StorageNode.class, text);
    }

    /// The same object as it is now. It fails if that was deleted, even if another has its name.
    public <T extends HasMetadata> T refresh(T object) {
        T fresh = client.resource(object).get();
        if (fresh == null
                || !fresh.getMetadata().getUid().equals(object.getMetadata().getUid())) {
            throw VerbException.notFound(
                    "The %s %s was deleted meanwhile.".formatted(object.getKind(), Resources.name(object)));
        }
        return fresh;
    }

    /// Merges fields into the spec, unless the object has changed since it was read. A null removes its field.
    public void updateSpec(HasMetadata object, Map<String, ?> fields) {
        Api.mergeIfUnchanged(client, object, Map.of(), fields);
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
