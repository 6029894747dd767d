package io.keelson.operator.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.MockClusterTest;
import io.keelson.operator.Samples;
import io.keelson.operator.claims.Dependents;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReplicaControllersTest extends MockClusterTest {
    private Replica replica() {
        return Samples.replicas(Samples.authority("id", 1, "a")).getFirst();
    }

    @Test
    void aReplicaGetsItsFinalizerAndLabelsBackAndGoesOnlyAfterItsStore() {
        Replica replica = create(replica());
        start(new ReplicaFinalizer(api, view.replicas, clock));
        patch(replica, "{\"metadata\": {\"finalizers\": null, \"labels\": null}}");
        await(() -> read(replica).getMetadata().getLabels().equals(replica.labels()));

        client.resource(replica).delete();
        runFor(3);
        assertThat(isGone(replica)).isFalse();

        Api.mergeStatus(client, replica, Map.of("storeDeleted", true));
        await(() -> isGone(replica));
    }

    @Test
    void aDeletedReplicaWaitsForItsNodeUntilThatIsDeletedToo() {
        StorageNode node = storageNode("a", "");
        Replica replica = create(replica());
        start(new DeletedReplicas(api, view, new Dependents(api, view, claims), clock));
        client.resource(replica).delete();
        runUntil(() -> read(replica).deletionOrdered());
        runFor(3);
        assertThat(isGone(replica)).isFalse();

        client.resource(node).delete();

        runUntil(() -> isGone(replica));
    }

    @Test
    void aSessionIsFailedWhenItsEpochEnds() {
        Volume volume = create(demo());
        Session session =
                create(Session.of(new Session.Spec("demo", "id", "a", Session.Kind.Catchup, null, 3, 1, 0, 0, 0), "a"));
        start(new SessionJanitor(api, view, clock));
        runFor(3);
        assertThat(read(session).ended()).isFalse();

        Api.mergeStatus(client, volume, Map.of("epoch", 4));

        runUntil(() -> read(session).ended());
    }
}
