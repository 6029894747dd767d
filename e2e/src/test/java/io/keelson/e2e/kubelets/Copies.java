package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.e2e.support.SnapshotController;
import java.util.List;

/// The story of a PostgreSQL claim that is snapshotted, restored, cloned and grown under pgbench, all on one node.
record Copies(Installation keelson, String storageClass, String filesystem) {
    private static final String NODE = "node1";

    /// @param growsInUse whether the kernel lets the agent grow this filesystem while it is mounted
    void run(boolean growsInUse) {
        Kubectl kubectl = keelson.user();
        var controller = new SnapshotController(kubectl::run);
        controller.installDefinitions();
        claim("postgres", "1Gi", "");
        var source = Postgres.create(kubectl, NODE);
        source.startPgbench("node2");

        long before = source.transactions();
        source.exec("sh", "-c", "echo never synced >/data/note");
        controller.request("monday", Postgres.CLAIM);
        controller.take("monday", "Delete");
        long after = source.transactions();
        claim(
                "restored",
                "2Gi",
                ", dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}");
        var restored = Postgres.start(kubectl, "restored", NODE);
        assertThat(restored.transactions()).isBetween(before, after + Postgres.CLIENTS);
        assertThat(restored.exec("cat", "/data/note")).isEqualTo("never synced");
        assertThat(restored.exec("grep", " /data ", "/proc/mounts")).contains(filesystem);
        assertThat(restored.diskMebibytes()).isGreaterThan(1800);
        restored.assertConsistent();

        before = source.transactions();
        claim("clone", "1Gi", ", dataSource: {kind: PersistentVolumeClaim, name: %s}".formatted(Postgres.CLAIM));
        var clone = Postgres.start(kubectl, "clone", NODE);
        assertThat(clone.transactions()).isGreaterThanOrEqualTo(before);
        clone.assertConsistent();
        List.of(restored, clone).forEach(Postgres::delete);

        grow(source, growsInUse);
        kubectl.run("delete", "pod", "pgbench", "--now");
        source.assertConsistent();
        source.delete();
        controller.delete("monday");
        controller.deleteDefinitions();
    }

    private void grow(Postgres postgres, boolean inUse) {
        Kubectl kubectl = keelson.user();
        kubectl.run(
                "patch",
                "pvc",
                Postgres.CLAIM,
                "-p",
                "{\"spec\": {\"resources\": {\"requests\": {\"storage\": \"2Gi\"}}}}");
        if (!inUse) {
            kubectl.await(
                    "the claim to wait for its node",
                    () -> kubectl.get("pvc", Postgres.CLAIM).is("FileSystemResizePending"));
            kubectl.run("scale", "statefulset/postgres", "--replicas=0");
            kubectl.await(
                    "the mount to end",
                    () -> Leftovers.mounts(keelson.cluster(), NODE).isEmpty());
            kubectl.run("scale", "statefulset/postgres", "--replicas=1");
            postgres.awaitPod(_ -> true);
        }
        kubectl.await("the filesystem to grow", () -> postgres.diskMebibytes() > 1800);
        // The kubelet looks for resizes only when it syncs a pod, once a minute unless that changes.
        kubectl.await("the claim to have grown", () -> {
            kubectl.run("annotate", "--overwrite", "pod", "postgres-0", "looked=" + System.nanoTime());
            return kubectl.get("pvc", Postgres.CLAIM)
                    .text("/status/capacity/storage")
                    .equals("2Gi");
        });
        assertThat(kubectl.get("pvc", Postgres.CLAIM).items("/status/conditions"))
                .noneMatch(condition -> condition.text("/type").contains("Resiz"));
        if (inUse) {
            long seen = postgres.transactions();
            kubectl.await("pgbench to go on", () -> postgres.transactions() > seen + 100);
        }
    }

    /// A StatefulSet takes the claim that has its name.
    private void claim(String app, String size, String more) {
        keelson.user().apply("""
                {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-%s-0},
                  spec: {storageClassName: %s, accessModes: [ReadWriteOncePod], resources: {requests: {storage: %s}}%s}}""".formatted(app, storageClass, size, more));
    }
}
