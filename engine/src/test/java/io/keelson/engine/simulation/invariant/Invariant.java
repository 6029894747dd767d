package io.keelson.engine.simulation.invariant;

import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.history.Request;
import java.util.List;

/// A promise that must hold in every run. It throws a [Violation] as soon as it can tell.
public interface Invariant extends Watcher {
    /// Called once faults have stopped, the volume has settled and the agents have shut down.
    ///
    /// @param lastRead of the whole volume, after the last write
    default void checkAtEnd(Request lastRead) {}

    /// Sets all invariants to watch a cluster.
    static List<Invariant> watchAll(SimulatedCluster cluster) {
        List<Invariant> all = List.of(
                new OnePrimaryPerEpoch(),
                new ACopyNeverCountsTwice(),
                new RetirementIsFinal(cluster),
                new OneReplacementPerIdentity(),
                new RollbackLosesNothing(),
                new ElectionsAndRebuildsEnd(),
                new NoElectionCanLoseACommit(),
                new CommitsSpanEnoughNodes(),
                new StoresKeepTheirWord(cluster.rot()),
                new RotIsJudgedRightly(cluster),
                new OnlyRotDamages(cluster.rot()),
                new SupersededWritesNeverLand(cluster),
                new OnlyDetachingFailsRequests(cluster),
                new LinearizableHistory(cluster),
                new NothingLeaks(cluster),
                new ReportedSnapshotsStay(),
                new EveryReplicaHoldsTheHistory(cluster),
                new EveryReplicaHoldsEachSnapshot(cluster));
        all.forEach(cluster::watch);
        return all;
    }
}
