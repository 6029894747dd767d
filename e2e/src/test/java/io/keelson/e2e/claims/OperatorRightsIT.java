package io.keelson.e2e.claims;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Home;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/// What the chart's policy leaves of the operator's rights to pods and Nodes.
class OperatorRightsIT extends ClaimTest {
    private static final String CLAIM = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
    private static final String OWNED =
            "ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: a, controller: true}]";
    private static final String MARK =
            "status: {conditions: [{type: DisruptionTarget, status: 'True', reason: EvictionByKeelson}]}";
    private static final String FAILED = "status: {phase: Failed}";
    private static final String OURS = "kubernetes.io/csi/csi.keelson.io^a";
    private static final String THEIRS = "kubernetes.io/csi/other^b";

    private Api operator;

    @BeforeEach
    void actAsOperator() {
        operator = cluster.apiAs(Home.OPERATOR);
    }

    @AfterEach
    void clear() {
        operator.close();
        kubernetes.clear();
    }

    @Test
    void itDeletesAndMarksOnlyPodsWithAClaim() {
        Pod web = pod("web", OWNED, "");
        Pod db = pod("db", OWNED, CLAIM);
        Pod bare = pod("bare", "", CLAIM);

        denied(() -> delete(web));
        denied(() -> delete(bare));
        delete(db);
        denied(() -> patch(web, "status", MARK));
        denied(() -> patch(db, "status", FAILED));
        denied(() -> patch(db, "status", "status: {conditions: [{type: Ready, status: 'True'}]}"));
        denied(() -> patch(db, "status", "metadata: {labels: {a: b}}"));

        patch(bare, "status", MARK);
        patch(bare, "status", FAILED);
        delete(bare);
    }

    @Test
    void ofANodeItChangesOneLabelAndTakesItsOwnVolumesOutOfUse() {
        kubernetes.node("other", "{pool: a}");
        Node node = kubernetes.node("other");
        kubernetes.mergeStatus(node, "{volumesInUse: [%s, %s]}".formatted(OURS, THEIRS));

        denied(() -> patch(node, "status", "status: {volumesInUse: [%s]}".formatted(OURS)));
        denied(() -> patch(node, "status", "status: {volumesInUse: [%s, %s-new]}".formatted(THEIRS, OURS)));
        denied(() -> patch(node, "status", "status: {capacity: {pods: '1'}}"));
        denied(() -> patch(node, "status", "metadata: {labels: {pool: b}}"));
        patch(node, "status", "status: {volumesInUse: [%s]}".formatted(THEIRS));
        denied(() -> patch(node, "", "metadata: {labels: {pool: null}}"));
        denied(() -> patch(node, "", "metadata: {annotations: {a: b}}"));
        denied(() -> patch(node, "", "spec: {unschedulable: true}"));
        patch(node, "", "metadata: {labels: {keelson.io/device-driver: nbd}}");
        patch(node, "", "metadata: {labels: {keelson.io/device-driver: null}}");
    }

    /// It has a finalizer, so that it outlasts its deletion.
    private Pod pod(String name, String metadata, String spec) {
        kubernetes.apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: default, finalizers: [a.b/c], %s},
                  spec: {nodeName: other, containers: [{name: main, image: none}], %s}}""".formatted(name, metadata, spec));
        return kubernetes.pod(name);
    }

    private void delete(Pod pod) {
        operator.client().resource(pod).delete();
    }

    private void patch(HasMetadata object, String part, String yaml) {
        var resource = operator.client().resource(object);
        (part.isEmpty() ? resource : resource.subresource(part))
                .patch(PatchContext.of(PatchType.JSON_MERGE), kubernetes.json(yaml));
    }

    private static void denied(ThrowingCallable request) {
        assertThatThrownBy(request).hasMessageContaining("The operator may");
    }
}
