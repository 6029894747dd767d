package io.keelson.e2e.claims;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.devtools.system.Await;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/// Plays the scheduler, the controller manager and the kubelets, which the local cluster lacks. A claim, its class
/// and its pod share one name.
public final class FakeKubernetes {
    private static final String NAMESPACE = "default";
    private static final String DRIVER = "csi.keelson.io";

    private final KubernetesClient client;

    public FakeKubernetes(KubernetesClient client) {
        this.client = client;
        apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: default}}");
    }

    void apply(String yaml) {
        client.resource("---\n" + yaml).forceConflicts().serverSideApply();
    }

    public void storageClass(String name, String fields) {
        client.storage().v1().storageClasses().withName(name).delete();
        apply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: %s, %s}"
                .formatted(name, DRIVER, fields));
    }

    /// Returns the name that its Volume and PersistentVolume will have.
    public String claim(String name, String fields) {
        return claim(name, fields, "64Mi");
    }

    String claim(String name, String fields, String size) {
        apply("""
                {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %1$s, namespace: default,
                  annotations: {volume.kubernetes.io/storage-provisioner: %2$s}},
                  spec: {storageClassName: %1$s, resources: {requests: {storage: %4$s}}, %3$s}}""".formatted(name, DRIVER, fields, size));
        return "pvc-" + claim(name).getMetadata().getUid();
    }

    PersistentVolumeClaim claim(String name) {
        return client.persistentVolumeClaims()
                .inNamespace(NAMESPACE)
                .withName(name)
                .get();
    }

    void schedule(String claim, String node) {
        merge(claim(claim), "metadata: {annotations: {volume.kubernetes.io/selected-node: %s}}".formatted(node));
    }

    void request(String claim, String size) {
        merge(claim(claim), "spec: {resources: {requests: {storage: %s}}}".formatted(size));
    }

    PersistentVolume persistentVolume(String name) {
        return client.persistentVolumes().withName(name).get();
    }

    public PersistentVolume bind(String claim, String name) {
        PersistentVolume found =
                Await.value("PersistentVolume " + name, () -> Optional.ofNullable(persistentVolume(name)));
        merge(claim(claim), "spec: {volumeName: %s}".formatted(name));
        mergeStatus(found, "{phase: Bound}");
        return found;
    }

    /// Makes a class and a claim and binds that, offering it to the provisioner again whenever the offer is lost.
    String provision(String name, String classFields, String claimFields, String size) {
        storageClass(name, classFields);
        String volume = claim(name, claimFields, size);
        Await.until("claim " + name + " to be provisioned", () -> {
            offer(name);
            return persistentVolume(volume) != null;
        });
        bind(name, volume);
        return volume;
    }

    void offer(String claim) {
        merge(
                claim(claim),
                "metadata: {annotations: {volume.kubernetes.io/storage-provisioner: %s}}".formatted(DRIVER));
    }

    void release(String claim, String persistentVolume) {
        client.resource(claim(claim)).delete();
        mergeStatus(persistentVolume(persistentVolume), "{phase: Released}");
    }

    /// Makes the Node if need be, since the operator deletes an attachment whose Node is gone.
    public String attach(String persistentVolume, String node) {
        if (node(node) == null) {
            node(node, "{}");
        }
        String name = persistentVolume + "-" + node;
        apply("""
                {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: %s},
                  spec: {attacher: %s, nodeName: %s, source: {persistentVolumeName: %s}}}""".formatted(name, DRIVER, node, persistentVolume));
        return name;
    }

    VolumeAttachment attachment(String name) {
        return client.storage().v1().volumeAttachments().withName(name).get();
    }

    public void awaitAttached(String name) {
        Await.until(name + " to be attached", () -> attachment(name).getStatus().getAttached());
    }

    String awaitAttachError(String name) {
        return Await.value(
                        "an error on " + name,
                        () -> Optional.ofNullable(attachment(name).getStatus().getAttachError()))
                .getMessage();
    }

    public void detach(String name) {
        client.resource(attachment(name)).delete();
        Await.until(name + " to be detached", () -> attachment(name) == null);
    }

    void node(String name, String labels) {
        apply("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: %s}}".formatted(name, labels));
    }

    Node node(String name) {
        return client.nodes().withName(name).get();
    }

    /// Makes a pod that has the claim mounted, and returns its VolumeAttachment.
    String run(String claim, String node, String annotations) {
        apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: %1$s, namespace: default, annotations: %3$s,
                    finalizers: [batch.kubernetes.io/job-tracking]},
                  spec: {nodeName: %2$s, terminationGracePeriodSeconds: 1, containers: [{name: main, image: none}],
                    volumes: [{name: data, persistentVolumeClaim: {claimName: %1$s}}]}}""".formatted(claim, node, annotations));
        String volume = claim(claim).getSpec().getVolumeName();
        var inUse = new ArrayList<>(node(node).getStatus().getVolumesInUse());
        inUse.add("kubernetes.io/csi/" + DRIVER + "^"
                + persistentVolume(volume).getSpec().getCsi().getVolumeHandle());
        mergeStatus(node(node), "{volumesInUse: %s}".formatted(inUse));
        String attachment = attach(volume, node);
        awaitAttached(attachment);
        return attachment;
    }

    /// Reports each new pod as running and ready, until the result is closed.
    SharedIndexInformer<Pod> startEveryPod() {
        var pods = client.pods().inNamespace(NAMESPACE).runnableInformer(0);
        new Informer<>(pods)
                .listen(
                        (_, pod) -> {
                            if ("Pending".equals(pod.getStatus().getPhase())) {
                                Api.unlessRaceLost(() -> mergeStatus(
                                        pod, "{phase: Running, conditions: [{type: Ready, status: 'True'}]}"));
                            }
                        },
                        _ -> {});
        return pods.run();
    }

    Pod pod(String name) {
        return client.pods().inNamespace(NAMESPACE).withName(name).get();
    }

    /// The finalizer keeps the pod as its deletion left it.
    Pod awaitDeletedByForce(String name) {
        return Await.value(
                name + " to be evicted",
                () -> Optional.of(pod(name))
                        .filter(pod -> Objects.equals(pod.getMetadata().getDeletionGracePeriodSeconds(), 0L)));
    }

    /// Completes when the volume first has a primary and no attachment.
    CompletableFuture<Long> revisionOfFence(String volume) {
        return client.genericKubernetesResources("keelson.io/v1alpha1", "Volume")
                .withName(volume)
                .informOnCondition(found -> found.stream()
                        .anyMatch(state ->
                                state.get("status", "attachment") == null && state.get("status", "primary") != null))
                .thenApply(found -> revision(found.getFirst()));
    }

    /// One etcd holds all kinds here, so its revisions order their changes.
    static long revision(HasMetadata object) {
        return Long.parseLong(object.getMetadata().getResourceVersion());
    }

    void markNotReady(String node) {
        mergeStatus(
                node(node),
                "{conditions: [{type: Ready, status: Unknown, lastTransitionTime: '%s'}]}".formatted(Instant.now()));
    }

    void awaitEvent(String object, String reason, String words) {
        Await.until(
                "%s on %s, saying '%s'".formatted(reason, object, words),
                () -> client
                        .v1()
                        .events()
                        .inNamespace(NAMESPACE)
                        .withField("involvedObject.name", object)
                        .withField("reason", reason)
                        .list()
                        .getItems()
                        .stream()
                        .map(Event::getMessage)
                        .anyMatch(message -> message.contains(words)));
    }

    void delete(HasMetadata object) {
        client.resource(object).delete();
    }

    public void clear() {
        client.pods()
                .inNamespace(NAMESPACE)
                .list()
                .getItems()
                .forEach(pod -> merge(pod, "metadata: {finalizers: null}"));
        client.pods().inNamespace(NAMESPACE).withGracePeriod(0).delete();
        client.nodes().delete();
        client.storage().v1().volumeAttachments().delete();
        client.persistentVolumeClaims().inNamespace(NAMESPACE).delete();
        client.storage().v1().storageClasses().delete();
        for (PersistentVolume left : client.persistentVolumes().list().getItems()) {
            mergeStatus(left, "{phase: Released}");
            delete(left);
        }
        Await.until(
                "all PersistentVolumes to go",
                () -> client.persistentVolumes().list().getItems().isEmpty());
    }

    private void merge(HasMetadata object, String yaml) {
        client.resource(object).patch(PatchContext.of(PatchType.JSON_MERGE), json(yaml));
    }

    void mergeStatus(HasMetadata object, String yaml) {
        client.resource(object)
                .subresource("status")
                .patch(PatchContext.of(PatchType.JSON_MERGE), json("status: " + yaml));
    }

    String json(String yaml) {
        return client.getKubernetesSerialization()
                .unmarshal(yaml, JsonNode.class)
                .toString();
    }
}
