package io.keelson.engine.simulation;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.simulation.cluster.ApiServer;
import io.keelson.engine.simulation.cluster.RestoredVolume;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.Scheduler;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/// A person who takes, deletes and restores snapshots, and grows the volume.
final class Archivist implements Watcher {
    private static final List<Fault> ERRANDS = List.of(
            Fault.TAKE_SNAPSHOT,
            Fault.TAKE_SNAPSHOT,
            Fault.TAKE_SNAPSHOT,
            Fault.TAKE_SNAPSHOT,
            Fault.TAKE_SNAPSHOT,
            Fault.DELETE_SNAPSHOT,
            Fault.DELETE_SNAPSHOT,
            Fault.GROW);
    private static final int MOST_ERRANDS = 24;

    private final SimulatedCluster cluster;
    private final Scheduler dice;
    private final ApiServer api;
    private int names;
    private int errandsLeft;
    private int oneWriteIn = 1;

    Archivist(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.dice = cluster.scheduler();
        this.api = cluster.api();
        cluster.watch(this);
    }

    /// Acts unasked from now on, between writes and at the steps of a rebuild, whatever else the run dwells on.
    void keepBusy(Paths paths) {
        errandsLeft = MOST_ERRANDS;
        oneWriteIn = dice.pick(List.of(2, 6, 12));
        if (dice.oneIn(2)) {
            api.edit(spec -> spec.sizeBytes = cluster.shape().sizeBytes() / 2);
        }
        paths.listen((path, _) -> runErrandIf(
                () -> path == Path.REBUILD_STARTED ? dice.oneIn(2) : path == Path.BASE_SENT && dice.oneIn(8)));
    }

    @Override
    public void writeAcknowledged(String node, int attachment, long sentNanos) {
        runErrandIf(() -> dice.oneIn(oneWriteIn));
    }

    /// Returns false for a fault that is not this person's doing.
    boolean act(Fault action) {
        switch (action) {
            case TAKE_SNAPSHOT -> api.edit(spec -> spec.snapshots.add("snapshot-" + ++names));
            case DELETE_SNAPSHOT -> anyOf(api.spec().lineage().wanted()).ifPresent(this::delete);
            case RESTORE -> restore();
            case GROW -> growTo(api.spec().sizeBytes() + (long) dice.random().nextInt(1, 8) * BLOCK_BYTES);
            default -> {
                return false;
            }
        }
        return true;
    }

    /// Leaves a volume of full size for the last read. Rot in a source may have cost its copy a block.
    void finish() {
        errandsLeft = 0;
        growTo(Long.MAX_VALUE);
        if (!cluster.rot().isEmpty()) {
            cluster.copy().delete();
        }
    }

    private void runErrandIf(BooleanSupplier due) {
        if (errandsLeft > 0 && due.getAsBoolean()) {
            errandsLeft--;
            act(dice.pick(ERRANDS));
        }
    }

    /// A copy that has yet to be granted its snapshot would wait for ever, as it should.
    private void delete(String name) {
        cluster.copy()
                .authority()
                .flatMap(copy -> copy.lineage().filling())
                .filter(origin -> origin.snapshot() == 0 && name.equals(origin.snapshotName()))
                .ifPresent(_ -> cluster.copy().delete());
        api.edit(spec -> {
            spec.snapshots.remove(name);
            spec.deletedSnapshots.add(name);
        });
    }

    private void restore() {
        String snapshot =
                dice.oneIn(3) ? null : anyOf(api.spec().lineage().wanted()).orElse(null);
        cluster.copy()
                .create(new RestoredVolume.Order(
                        snapshot,
                        dice.random().nextInt(1, Math.min(4, cluster.machines().size())),
                        dice.pick(cluster.machines()).name()));
    }

    private void growTo(long sizeBytes) {
        long next = Math.min(sizeBytes, cluster.shape().sizeBytes());
        if (next > api.spec().sizeBytes()) {
            api.edit(spec -> spec.sizeBytes = next);
        }
    }

    private Optional<String> anyOf(List<String> snapshots) {
        return snapshots.isEmpty() ? Optional.empty() : Optional.of(dice.pick(snapshots));
    }
}
