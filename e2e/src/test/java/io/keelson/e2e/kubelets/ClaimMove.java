package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.system.Folders;

/// The move of a claim from another class, step by step as docs/operate.md gives it.
record ClaimMove(Installation keelson) {
    private static final String IMAGE = "localhost/keelson-workload:test";

    /// On node1, whose /var/lib is its own.
    private static final String OLD_DATA = "/var/lib/old-claim";

    private static final String FILL = """
            mkdir -m 750 "$0" && cd "$0" && chown 999:999 .
            mkdir -m 2770 "a folder" && echo secret >"a folder/.hidden" && chmod 400 "a folder/.hidden"
            chown -R 1234:5678 "a folder" && ln "a folder/.hidden" hard && ln -s nowhere soft && mkfifo pipe
            echo middle | dd of=sparse bs=1M seek=4 status=none && truncate -s 32M sparse""";

    private static final String DESCRIBE = """
            cd "$0" && busybox stat -c '%u:%g %a' . && busybox find . -mindepth 1 ! -name lost+found | busybox sort |
              while read -r file; do
                busybox stat -c '%n %F %u:%g %a %h %Y' "$file"
                if [ -L "$file" ]; then busybox readlink "$file"; elif [ -f "$file" ]; then busybox md5sum "$file"; fi
              done""";

    void run() {
        Kubectl kubectl = keelson.user();
        keelson.cluster().on("node1", "sh", "-ec", FILL, OLD_DATA);
        String before = describeOld();
        kubectl.apply("""
                apiVersion: v1
                kind: PersistentVolume
                metadata: {name: old}
                spec:
                  storageClassName: local
                  capacity: {storage: 1Gi}
                  accessModes: [ReadWriteOnce]
                  local: {path: %s}
                  nodeAffinity:
                    required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node1]}]}]}
                ---
                """.formatted(OLD_DATA) + oldClaim("local", "old"));

        kubectl.apply(Folders.read(Build.root().resolve("examples/move-claim.yaml"))
                .orElseThrow()
                .replace("debian:12-slim", IMAGE));
        kubectl.run("wait", "job/move-claim", "--for=condition=Complete", "--timeout=2m");
        kubectl.run("delete", "job", "move-claim", "--cascade=foreground");
        String volume = takeTheOldName();

        kubectl.apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: moved, labels: {app: moved}}, spec: {
                  containers: [{name: idle, image: "%s", volumeMounts: [{name: data, mountPath: /data}]}],
                  nodeName: node1, volumes: [{name: data, persistentVolumeClaim: {claimName: old}}]}}""".formatted(IMAGE));
        kubectl.awaitReadyPod("moved", _ -> true);
        assertThat(kubectl.run("exec", "moved", "--", "sh", "-ec", DESCRIBE, "/data"))
                .isEqualTo(before)
                .contains("1234:5678 400 2");
        assertThat(Long.parseLong(kubectl.run("exec", "moved", "--", "stat", "-c", "%b", "/data/sparse")
                        .strip()))
                .as("sectors in the sparse file")
                .isLessThan(100);
        assertThat(describeOld()).isEqualTo(before);

        setPolicy(volume, "Delete");
        kubectl.run("delete", "pod/moved", "pvc/old", "pv/old", "--timeout=2m");
    }

    private String takeTheOldName() {
        Kubectl kubectl = keelson.user();
        String volume = kubectl.get("pvc", "new").text("/spec/volumeName");
        setPolicy("old", "Retain");
        setPolicy(volume, "Retain");
        kubectl.run("delete", "pvc", "old", "new", "--timeout=2m");
        kubectl.run(
                "patch",
                "pv",
                volume,
                "--patch={\"spec\": {\"claimRef\": {\"name\": \"old\", \"uid\": null, \"resourceVersion\": null}}}");
        kubectl.apply(oldClaim("keelson", volume));
        return volume;
    }

    private void setPolicy(String volume, String policy) {
        keelson.user()
                .run(
                        "patch",
                        "pv",
                        volume,
                        "--patch={\"spec\": {\"persistentVolumeReclaimPolicy\": \"" + policy + "\"}}");
    }

    private static String oldClaim(String storageClass, String volume) {
        return """
                apiVersion: v1
                kind: PersistentVolumeClaim
                metadata: {name: old}
                spec: {storageClassName: %s, volumeName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
                """.formatted(storageClass, volume);
    }

    private String describeOld() {
        return keelson.cluster().on("node1", "sh", "-ec", DESCRIBE, OLD_DATA);
    }
}
