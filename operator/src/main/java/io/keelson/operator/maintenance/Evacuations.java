package io.keelson.operator.maintenance;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.maintenance.EvacuationProgress;
import io.keelson.authority.maintenance.EvacuationProgress.Phase;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Words;
import io.keelson.kube.Informer;
import io.keelson.operator.controller.ApiClient;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Gives the replicas of an evacuated node their turns, and clears up behind them.
record Evacuations(ApiClient api, Informer<Replica> replicas) {
    Optional<Maintenance.Evacuation> progress(Round round, StorageNode node) {
        String name = nameOf(node);
        return EvacuationProgress.of(name, round.orders().getOrDefault(name, NodeOrders.NONE), round.volumes())
                .map(progress -> progress.phase() == Phase.DONE && looksUnfinished(round, name)
                        ? new EvacuationProgress(Phase.MOVING, 0, List.of(), progress.message())
                        : progress)
                .map(progress -> new Maintenance.Evacuation(
                        Words.same(progress.phase(), Maintenance.EvacuationPhase.class),
                        progress.message(),
                        progress.remaining(),
                        progress.moving(),
                        requireNonNullElse(node.getMetadata().getGeneration(), 0L)));
    }

    /// The phases of Replicas are written late, and whoever sees `Done` may look at them next.
    private boolean looksUnfinished(Round round, String node) {
        return retirements(round)
                .filter(retirement -> retirement.reason().equals(EvacuationProgress.EVACUATED))
                .flatMap(retirement -> replicas.get(retirement.replica()).stream())
                .anyMatch(replica -> replica.getSpec().node().equals(node)
                        && replica.statusOrEmpty().phase() != Replica.Phase.Retired);
    }

    private static Stream<Retirement> retirements(Round round) {
        return round.volumes().stream().flatMap(volume -> volume.authority().retired().stream());
    }

    /// The planner lets the store of a deleted Replica go only once its replacement votes.
    void deleteStores(Round round) {
        retirements(round)
                .flatMap(retirement -> replicas
                        .get(retirement.replica())
                        .filter(replica -> !replica.isMarkedForDeletion() && isUnwanted(round, retirement, replica))
                        .stream())
                .forEach(replica -> api.client().resource(replica).delete());
    }

    /// A replica that was retired for another cause may hold what no other has, and is left to a person (P5).
    private static boolean isUnwanted(Round round, Retirement retirement, Replica replica) {
        return switch (retirement.reason()) {
            case EvacuationProgress.UNDONE -> true;
            case EvacuationProgress.EVACUATED ->
                round.node(replica.getSpec().node())
                        .filter(node -> node.getSpec().useOrOpen().deleteStores())
                        .isPresent();
            default -> false;
        };
    }
}
