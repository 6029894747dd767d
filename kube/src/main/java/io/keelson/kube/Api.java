package io.keelson.kube;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Listable;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/// Clients, watches and patches, set up so that the loss of the API server is a pause and no more.
public final class Api {
    /// Fabric8 doubles this up to 32 times its length, so a watch is back within a second of the API server.
    private static final int RECONNECT_MILLIS = 30;

    /// For a page of a list, and the API server's own limit. Other requests have [ShortTimeouts].
    private static final int LIST_TIMEOUT_MILLIS = 60_000;

    /// How many objects one request for a list brings.
    public static final long PAGE = 500;

    private static final ObjectMapper PATCHES = new ObjectMapper();
    private static final PatchContext MERGE = PatchContext.of(PatchType.JSON_MERGE);
    private static final String VERSION = "resourceVersion";

    private Api() {}

    /// Uses KUBECONFIG, or the pod's service account. It retries no write: callers know better what is still worth
    /// sending.
    public static KubernetesClient connect(Interceptor... interceptors) throws IOException {
        return connect(configured(), interceptors);
    }

    static KubernetesClient connect(Config given, Interceptor... interceptors) throws IOException {
        Config config = new ConfigBuilder(given)
                .withWatchReconnectInterval(RECONNECT_MILLIS)
                .withRequestRetryBackoffLimit(0)
                .withRequestTimeout(LIST_TIMEOUT_MILLIS)
                .build();
        requireCluster(config);
        if (config.getNamespace() == null) {
            config.setNamespace("default");
        }
        return new KubernetesClientBuilder()
                .withConfig(config)
                .withKubernetesSerialization(serialization())
                .withHttpClientFactory(ApiHttp.forServices(config, Outage.API_SERVER))
                .withHttpClientBuilderConsumer(http -> {
                    http.addOrReplaceInterceptor("relist", new NoResumedWatches());
                    http.addOrReplaceInterceptor("timeouts", new ShortTimeouts());
                    http.addOrReplaceInterceptor("ascii", new AsciiWatches());
                    for (Interceptor each : interceptors) {
                        http.addOrReplaceInterceptor(each.getClass().getName(), each);
                    }
                })
                .build();
    }

    /// The parser's own message would quote the file, which may hold a key.
    private static Config configured() throws IOException {
        try {
            return Config.autoConfigure(null);
        } catch (RuntimeException failure) {
            throw new IOException("the kubeconfig cannot be read. Check it with kubectl config view.", failure);
        }
    }

    /// With nothing configured, Fabric8 would try a default name for ever.
    static void requireCluster(Config config) throws IOException {
        if (config.getCurrentContext() == null
                && config.getMasterUrl().equals(Config.empty().getMasterUrl())) {
            throw new IOException("no API server is configured. Set KUBECONFIG to a kubeconfig file, or run in a pod.");
        }
    }

    /// A field that a newer version added must not stop a watch. Format markers say when it is unsafe to go on (P8).
    public static KubernetesSerialization serialization() {
        return new KubernetesSerialization(
                new ObjectMapper()
                        .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                        .addMixIn(ObjectMeta.class, LeanMetadata.class),
                true);
    }

    /// The record of who set which field is half of an object. The API server keeps it if a write leaves it out.
    @JsonIgnoreProperties("managedFields")
    private interface LeanMetadata {}

    /// A live read, page by page. All pages are of one moment.
    public static <T extends HasMetadata> List<T> list(Listable<? extends KubernetesResourceList<T>> resources) {
        var all = new ArrayList<T>();
        String next = null;
        do {
            KubernetesResourceList<T> page = resources.list(
                    new ListOptionsBuilder().withLimit(PAGE).withContinue(next).build());
            all.addAll(page.getItems());
            next = page.getMetadata().getContinue();
        } while (next != null && !next.isEmpty());
        return all;
    }

    /// Sets the fields of an object's status that a map or record has, and leaves the others to their own writer. A
    /// null clears its field.
    public static HasMetadata mergeStatus(KubernetesClient client, HasMetadata object, Object fields) {
        return client.resource(object).subresource("status").patch(MERGE, json(Map.of("status", fields)));
    }

    /// As [#mergeStatus], but fails with a conflict if the object has changed since it was read.
    public static void mergeStatusIfUnchanged(KubernetesClient client, HasMetadata object, Object fields) {
        var metadata = Map.of(VERSION, object.getMetadata().getResourceVersion());
        String patch = json(Map.of("metadata", metadata, "status", fields));
        client.resource(object).subresource("status").patch(MERGE, patch);
    }

    public static void mergeSpec(KubernetesClient client, HasMetadata object, Object fields) {
        client.resource(object).patch(MERGE, json(Map.of("spec", fields)));
    }

    /// Merges fields into an object's metadata and spec. Fails with a conflict if it has changed since it was read.
    public static HasMetadata mergeIfUnchanged(
            KubernetesClient client, HasMetadata object, Map<String, ?> metadata, Map<String, ?> spec) {
        var locked = new HashMap<String, Object>(metadata);
        locked.put(VERSION, object.getMetadata().getResourceVersion());
        return client.resource(object).patch(MERGE, json(Map.of("metadata", locked, "spec", spec)));
    }

    /// Fails with a conflict if the object has changed since it was read.
    public static HasMetadata setFinalizers(KubernetesClient client, HasMetadata object, List<String> finalizers) {
        return mergeIfUnchanged(client, object, Map.of("finalizers", finalizers), Map.of());
    }

    /// Fabric8's own serializer leaves nulls out, and a field that a patch leaves out keeps its old value.
    static String json(Map<String, ?> patch) {
        return PATCHES.valueToTree(patch).toString();
    }

    /// Returns whether the write was made.
    public static boolean unlessRaceLost(Runnable write) {
        try {
            write.run();
            return true;
        } catch (KubernetesClientException failure) {
            if (lostRace(failure)) {
                return false;
            }
            throw failure;
        }
    }

    /// Someone else wrote, made or removed the object first. A watch event follows, so there is nothing to report.
    public static boolean lostRace(KubernetesClientException failure) {
        return failure.getCode() == HttpURLConnection.HTTP_CONFLICT
                || failure.getCode() == HttpURLConnection.HTTP_NOT_FOUND;
    }

    /// Whether the API server is away or busy, so that the same request may work later.
    public static boolean mayPass(KubernetesClientException failure) {
        int code = failure.getCode();
        return code <= 0 || code == RetryAfter.TOO_MANY_REQUESTS || code >= HttpURLConnection.HTTP_INTERNAL_ERROR;
    }

    public static boolean denied(KubernetesClientException failure) {
        return failure.getCode() == HttpURLConnection.HTTP_UNAUTHORIZED
                || failure.getCode() == HttpURLConnection.HTTP_FORBIDDEN;
    }

    /// A live read of whether a kind's CRD is gone, or is being deleted with all its objects.
    public static boolean definitionGoing(KubernetesClient client, Class<? extends HasMetadata> kind) {
        var definitions = client.apiextensions().v1().customResourceDefinitions();
        String name = HasMetadata.getFullResourceName(kind);
        HasMetadata definition = definitions.withName(name).get();
        return definition == null || definition.isMarkedForDeletion();
    }

    /// The most telling line of a failure, for a log.
    public static String describe(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        return requireNonNullElse(cause.getMessage(), cause.toString());
    }

    /// Fabric8 has one timeout for all requests, which must fit a list. One for a single object gives up sooner, since
    /// etcd loses what it is sent while it changes its leader, and a failover may be waiting.
    private static final class ShortTimeouts implements Interceptor {
        private static final int TIMEOUT_SECONDS = 5;

        @Override
        public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
            var target = RequestTarget.of(request.method(), request.uri());
            if (builder instanceof HttpRequest.Builder plain && !target.isList() && !target.isWatch()) {
                plain.timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
            }
        }
    }
}
