package io.keelson.operator.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.operator.MockClusterTest;
import org.junit.jupiter.api.Test;

class SnapshotControllersTest extends MockClusterTest {
    @Test
    void aSnapshotThatIsDeletedAtOnceStaysWhileAPassMayYetListIt() {
        create(demo());
        Snapshot snapshot = create(Snapshot.of("new", "demo"));
        client.resource(snapshot).delete();
        await(() -> view.snapshots.list().stream().anyMatch(Snapshot::isMarkedForDeletion));
        start(new SnapshotReconciler(api, view, events, clock));

        runFor(5);
        assertThat(isGone(snapshot)).isFalse();
        runFor(1);
        assertThat(isGone(snapshot)).isTrue();
    }

    @Test
    void aSnapshotThatLostItsObjectGetsOneAgain() {
        start(new MissingSnapshots(api, view, clock));
        Volume volume = create(demo());

        patch(volume, """
                {"status": {"authority": {"lineage": {"lastNumber": 1, "snapshots": [
                  {"number": 1, "name": "kept", "state": "Taken", "timeMillis": 1, "sizeBytes": 100, "epoch": 3}]}}}}
                """);

        await(() -> view.snapshots.get("kept").isPresent());
    }
}
