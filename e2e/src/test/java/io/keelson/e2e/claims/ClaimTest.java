package io.keelson.e2e.claims;

import io.keelson.devtools.cluster.Kind;
import io.keelson.e2e.support.ClusterTest;
import org.junit.jupiter.api.BeforeEach;

/// A test that takes the place of Kubernetes' kubelets and controllers.
abstract class ClaimTest extends ClusterTest {
    static final String ONCE = "accessModes: [ReadWriteOnce]";

    FakeKubernetes kubernetes;

    @BeforeEach
    void standIn() {
        kubernetes = new FakeKubernetes(api().client());
    }

    void clearWithSnapshots() {
        kubernetes.clear();
        api().list(Kind.SNAPSHOT).forEach(snapshot -> api().delete(Kind.SNAPSHOT, snapshot.name()));
    }
}
