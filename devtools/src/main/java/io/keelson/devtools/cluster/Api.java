package io.keelson.devtools.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/// The API server of a local cluster, for one user. Specs and patches are YAML, as a person would write them.
public final class Api implements AutoCloseable {
    private static final String VOLUME_LABEL = "keelson.io/volume";
    private final KubernetesClient client;

    Api(Path kubeconfig) {
        Config config = Config.fromKubeconfig(kubeconfig.toFile());
        config.setRequestRetryBackoffLimit(0);
        config.setHttp2Disable(true);
        client = new KubernetesClientBuilder()
                .withConfig(config)
                .withHttpClientFactory(new JdkHttpClientFactory())
                .build();
    }

    /// For Kubernetes' own kinds.
    public KubernetesClient client() {
        return client;
    }

    boolean isReady() {
        try {
            return "ok".equals(client.raw("/readyz"));
        } catch (KubernetesClientException e) {
            return false;
        }
    }

    boolean hasDefaultNamespace() {
        return client.namespaces().withName("default").get() != null;
    }

    public boolean servesKeelson() {
        return Arrays.stream(Kind.values())
                .filter(Kind::isKeelson)
                .allMatch(kind -> find(Kind.DEFINITION, kind.definitionName())
                        .filter(definition -> definition.is("Established"))
                        .isPresent());
    }

    void applyResource(String classPathName, UnaryOperator<String> edit) {
        String text = Folders.resource(classPathName);
        client.load(new ByteArrayInputStream(edit.apply(text).getBytes(UTF_8)))
                .forceConflicts()
                .serverSideApply();
    }

    public void create(Kind kind, String name, String spec) {
        var object = client.getKubernetesSerialization()
                .unmarshal(kind.manifest(name, spec), GenericKubernetesResource.class);
        all(kind).resource(object).create();
    }

    /// Merges the fields into the object's spec; `null` removes one.
    public void change(Kind kind, String name, String fields) {
        JsonNode patch = client.getKubernetesSerialization().unmarshal("spec: " + fields, JsonNode.class);
        all(kind).withName(name).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
    }

    public void annotate(Kind kind, String name, String key, String value) {
        var patch = Map.of("metadata", Map.of("annotations", Map.of(key, value)));
        all(kind)
                .withName(name)
                .patch(
                        PatchContext.of(PatchType.JSON_MERGE),
                        client.getKubernetesSerialization().asJson(patch));
    }

    public void delete(Kind kind, String name) {
        all(kind).withName(name).delete();
    }

    public Optional<Resource> find(Kind kind, String name) {
        return Optional.ofNullable(all(kind).withName(name).get()).map(this::view);
    }

    public Resource get(Kind kind, String name) {
        return find(kind, name).orElseThrow(() -> new Failure("There is no %s %s.".formatted(kind, name)));
    }

    public List<Resource> list(Kind kind) {
        return views(all(kind).list());
    }

    public List<Resource> listOfVolume(Kind kind, String volume) {
        return views(all(kind).withLabel(VOLUME_LABEL, volume).list());
    }

    public Resource await(Kind kind, String name, String state, Predicate<Resource> condition) {
        try {
            return Await.value(
                    "%s to be %s".formatted(name, state), () -> find(kind, name).filter(condition));
        } catch (Failure e) {
            String last = find(kind, name).map(Resource::toString).orElse("absent");
            throw new Failure(e.getMessage() + " It is: " + last, e);
        }
    }

    /// Waits for an event about the object of this name, and returns its message.
    public String awaitEvent(String name, String reason) {
        return Await.value(
                "the event " + reason,
                () -> list(Kind.EVENT).stream()
                        .filter(event -> event.text("/involvedObject/name").equals(name)
                                && event.text("/reason").equals(reason))
                        .map(event -> event.text("/message"))
                        .findFirst());
    }

    public void awaitGone(Kind kind, String name) {
        Await.until(name + " to be deleted", () -> find(kind, name).isEmpty());
    }

    @Override
    public void close() {
        client.close();
    }

    private NonNamespaceOperation<
                    GenericKubernetesResource,
                    GenericKubernetesResourceList,
                    io.fabric8.kubernetes.client.dsl.Resource<GenericKubernetesResource>>
            all(Kind kind) {
        return client.genericKubernetesResources(kind.context());
    }

    private List<Resource> views(GenericKubernetesResourceList list) {
        return list.getItems().stream().map(this::view).toList();
    }

    private Resource view(GenericKubernetesResource object) {
        return new Resource(client.getKubernetesSerialization().convertValue(object, JsonNode.class));
    }
}
