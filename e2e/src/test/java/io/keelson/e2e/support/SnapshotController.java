package io.keelson.e2e.support;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Predicate;

/// Plays Kubernetes' snapshot-controller, whose image the test clusters cannot pull, and gives them CRDs with the
/// names and status types of its own.
public record SnapshotController(Kubectl kubectl) {
    private static final String PREFIX = "snapshot.storage.kubernetes.io/";
    private static final String CONTENT = "volumesnapshotcontent";
    private static final String ANY = "{type: object, x-kubernetes-preserve-unknown-fields: true}";

    public interface Kubectl {
        String run(Object... arguments);
    }

    public void installDefinitions() {
        define("VolumeSnapshotClass", "volumesnapshotclasses", "Cluster", ANY);
        define("VolumeSnapshot", "volumesnapshots", "Namespaced", ANY);
        define("VolumeSnapshotContent", CONTENT + "s", "Cluster", """
                {type: object, properties: {snapshotHandle: {type: string}, readyToUse: {type: boolean},
                  restoreSize: {type: integer, minimum: 0}, creationTime: {type: integer},
                  error: {type: object, properties: {message: {type: string}, time: {type: string, format: date-time}}}}}""");
    }

    public void deleteDefinitions() {
        for (String plural : new String[] {CONTENT + "s", "volumesnapshots", "volumesnapshotclasses"}) {
            kubectl.run("delete", "crd", plural + ".snapshot.storage.k8s.io", "--timeout=1m");
        }
    }

    private void define(String kind, String plural, String scope, String status) {
        String name = plural + ".snapshot.storage.k8s.io";
        apply("""
                {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
                  metadata: {name: %s, annotations: {api-approved.kubernetes.io: 'unapproved, for tests'}},
                  spec: {group: snapshot.storage.k8s.io, scope: %s, names: {kind: %s, plural: %s},
                    versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
                      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true,
                        properties: {status: %s}}}}]}}""".formatted(name, scope, kind, plural, status));
        kubectl.run("wait", "--for=condition=Established", "crd/" + name);
    }

    public void request(String name, String claim) {
        apply("""
                {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: %s},
                  spec: {source: {persistentVolumeClaimName: %s}}}""".formatted(name, claim));
    }

    /// Gives a VolumeSnapshot a content of the same name, and returns that once the driver has made it ready.
    public Resource take(String name, String policy) {
        Resource snapshot = get("volumesnapshot", name);
        Resource claim = get("pvc", snapshot.text("/spec/source/persistentVolumeClaimName"));
        Resource volume = get("pv", claim.text("/spec/volumeName"));
        createContent(
                name,
                "deletionPolicy: %s, sourceVolumeMode: %s, source: {volumeHandle: %s}"
                        .formatted(policy, volume.text("/spec/volumeMode"), volume.text("/spec/csi/volumeHandle")),
                snapshot.text("/metadata/uid"));
        Resource content = awaitContent(
                name,
                "ready",
                found -> found.text("/status/readyToUse").equals("true")
                        && !found.has("/metadata/annotations/"
                                + (PREFIX + "volumesnapshot-being-created").replace("/", "~1")));
        markReady(name, name);
        return content;
    }

    public void createContent(String name, String fields, String snapshotUid) {
        apply("""
                {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotContent,
                  metadata: {name: %1$s, finalizers: [%2$svolumesnapshotcontent-bound-protection]},
                  spec: {driver: csi.keelson.io, %3$s, volumeSnapshotRef: {namespace: default, name: %1$s, uid: '%4$s'}}}""".formatted(name, PREFIX, fields, snapshotUid));
    }

    public void markReady(String name, String content) {
        String patch =
                "{\"status\": {\"readyToUse\": true, \"boundVolumeSnapshotContentName\": \"%s\"}}".formatted(content);
        kubectl.run("patch", "volumesnapshot", name, "--subresource=status", "--type=merge", "-p", patch);
    }

    public Resource awaitContent(String name, String state, Predicate<Resource> condition) {
        return Await.value(
                "content %s to be %s".formatted(name, state),
                () -> Optional.of(get(CONTENT, name)).filter(condition));
    }

    public void markDeleted(String name) {
        kubectl.run("annotate", CONTENT, name, PREFIX + "volumesnapshot-being-deleted=yes");
    }

    /// Returns once the driver has let the content go.
    public void delete(String name) {
        markDeleted(name);
        kubectl.run("delete", CONTENT + "/" + name, "volumesnapshot/" + name, "--ignore-not-found", "--timeout=1m");
    }

    private Resource get(String kind, String name) {
        return Resource.parse(kubectl.run("get", kind, name, "--output=json"));
    }

    private void apply(String manifest) {
        Path file = Folders.unchecked(
                () -> Files.writeString(Files.createTempFile("keelson", ".yaml"), "---\n" + manifest));
        try {
            kubectl.run("apply", "--filename", file);
        } finally {
            Folders.delete(file);
        }
    }
}
