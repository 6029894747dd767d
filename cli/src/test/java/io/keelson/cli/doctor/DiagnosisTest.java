package io.keelson.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.cli.Samples;
import io.keelson.cli.base.Liveness;
import io.keelson.crds.Checkup;
import io.keelson.crds.Definitions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class DiagnosisTest {
    @Test
    void aKubeletThatHasNotFoundTheDriverIsAProblem() {
        var checkup = new Checkup("", "6.1.0", false, "/var/lib/kubelet", List.of());

        Diagnosis lost = diagnose(checkup, "{metadata: {name: node-a}, spec: {}}", "{}");
        Diagnosis found =
                diagnose(checkup, "{metadata: {name: node-a}, spec: {drivers: [{name: csi.keelson.io}]}}", "{}");

        assertThat(lost.healthy()).isFalse();
        assertThat(lost.text(false)).contains("in /var/lib/kubelet", "kubeletDirectory");
        assertThat(found.healthy()).isTrue();
    }

    @Test
    void fuseAndAnOlderAgentAreWarningsThatNameTheCause() {
        assertThat(diagnose(new Checkup("", "6.1.0", false, null, List.of()), "{}", "{}")
                        .text(false))
                .contains("modprobe nbd", "that of node-b is newer", "All is well. Warnings: 2.");
        assertThat(diagnose(new Checkup("", "5.10.0-3", true, null, List.of()), "{}", "{}")
                        .text(false))
                .contains("Upgrade Linux from 5.10.0-3");
        assertThat(diagnose(new Checkup("", "5.15.0", true, null, List.of()), "{}", "{}")
                        .text(false))
                .contains("loaded by now");
    }

    @Test
    void aFusePodThatIsNeededAndDownIsAProblem() {
        String pod = "{metadata: {labels: {app.kubernetes.io/component: fuse}}, spec: {nodeName: %s}}";
        var checkup = new Checkup("", "6.1.0", false, null, List.of());

        assertThat(diagnose(checkup, "{}", pod.formatted("node-a")).healthy()).isFalse();
        assertThat(diagnose(checkup, "{}", pod.formatted("node-b")).healthy()).isTrue();
    }

    @Test
    void aMounterThatIsDownIsAProblem() {
        String pod = "{metadata: {labels: {app.kubernetes.io/component: mounter}}, spec: {nodeName: node-b}}";

        Diagnosis diagnosis = diagnose(new Checkup("", "6.1.0", false, null, List.of()), "{}", pod);

        assertThat(diagnosis.healthy()).isFalse();
        assertThat(diagnosis.text(false)).contains("The mounter is not running");
    }

    @Test
    void anAgentThatCannotStartIsQuoted() {
        Diagnosis diagnosis = diagnose(new Checkup("", "6.1.0", true, null, List.of()), "{}", """
                {metadata: {name: agent-x, namespace: keelson, labels: {app.kubernetes.io/component: agent}},
                  spec: {nodeName: node-x}, status: {containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}},
                    lastState: {terminated: {message: "starting\\n/data cannot be locked: use ext4 or XFS\\n"}}}]}}""");

        assertThat(diagnosis.healthy()).isFalse();
        assertThat(diagnosis.text(false)).contains("node/node-x", "CrashLoopBackOff: /data cannot be locked");
    }

    @Test
    void aReportLosesCredentialsAndKeepsTheRest() {
        String text = Redaction.ofText("""
                a -----BEGIN EC PRIVATE KEY-----
                s3cr3t
                -----END EC PRIVATE KEY----- b Authorization: Bearer s3cr3ts3cr3t c eyJs3cr3ts3cr3t.e30.x
                password: s3cr3t {"token":"s3cr3t"} --token s3cr3t API-KEY=s3cr3t
                https://me:s3cr3t@example.com/?token=s3cr3t&d""");
        JsonNode object = Redaction.ofObject(Samples.read(JsonNode.class, """
                metadata: {annotations: {keelson.io/claim: shop/data, example.com/key: s3cr3t,
                  kubectl.kubernetes.io/last-applied-configuration: s3cr3t}}
                spec: {containers: [{env: [{name: KEY, value: s3cr3t}]}]}"""));

        assertThat(text).doesNotContain("s3cr3t").containsSubsequence("a ", " b ", " c ", "example.com", "&d");
        assertThat(object.toString()).doesNotContain("s3cr3t").contains("shop/data", "KEY");
    }

    @Test
    void aFilesystemThatIsNeitherExt4NorXfsIsNamedAndASharedOneCountsOnce() {
        String disk = "{id: %1$s, path: /%1$s, freeBytes: 1073741824, filesystem: {type: %2$s, id: '8:0'}}";
        var checkup = new Checkup("", "6.1.0", true, null, List.of());

        assertThat(diagnose(checkup, "{}", "{}", disk.formatted("a", "btrfs")).text(false))
                .contains("/a is on btrfs", "evacuate node-a --disk /a");
        assertThat(diagnose(checkup, "{}", "{}", disk.formatted("a", "xfs"), disk.formatted("b", "xfs"))
                        .text(true))
                .contains("2 in use, with 1Gi free.");
    }

    private static Diagnosis diagnose(Checkup checkup, String csiNode, String pod, String... disks) {
        return Diagnosis.of(new ClusterFacts(
                List.of(
                        Samples.node("node-a", 1, "deviceDriver: Fuse, disks: " + List.of(disks)),
                        Samples.node("node-b", 2, "deviceDriver: Nbd")),
                List.of(),
                List.of(),
                Optional.of(new Liveness(Set.of("node-a", "node-b"), true)),
                Map.of("node-a", checkup),
                List.of(),
                List.of(Samples.read(JsonNode.class, csiNode)),
                List.of(Samples.read(JsonNode.class, pod)),
                Definitions.REVISION,
                List.of()));
    }
}
