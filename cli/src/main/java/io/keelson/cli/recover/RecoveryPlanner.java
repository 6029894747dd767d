package io.keelson.cli.recover;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Reason;
import io.keelson.authority.disaster.SurvivingStores;
import io.keelson.cli.recover.Finding.Step;
import io.keelson.crds.Condition;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.kube.objects.VolumeManifest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Finds the next step for each volume that is lost, or is on its way back. It only reads its [ClusterState].
final class RecoveryPlanner {
    private final ClusterState state;
    private final RecoveryRequest request;
    private final List<LostVolume> lostVolumes;

    /// A volume as the nodes have it, the API server, or both.
    ///
    /// @param authority the best that is known; absent if a Volume asks for an ID that no node has
    private record LostVolume(
            String id,
            Optional<Authority> authority,
            @Nullable SurvivingStores stores,
            @Nullable Volume volume) {
        String name() {
            return volume != null
                    ? nameOf(volume)
                    : authority.map(Authority::volumeName).orElse(id);
        }

        Optional<String> obstacle() {
            return Optional.ofNullable(stores).flatMap(SurvivingStores::obstacle);
        }

        RecoveryRequest.Identity identity() {
            String stored = authority.map(Authority::volumeName).orElse(name());
            String claim = authority.map(found -> found.spec().claim()).orElse(null);
            return new RecoveryRequest.Identity(id, List.of(name(), stored), claim);
        }
    }

    RecoveryPlanner(ClusterState state, RecoveryRequest request) {
        this.state = state;
        this.request = request;
        lostVolumes = lostVolumes(state).stream()
                .filter(lost -> request.include(lost.identity()))
                .sorted(Comparator.comparing(LostVolume::name).thenComparing(LostVolume::id))
                .toList();
    }

    private static List<LostVolume> lostVolumes(ClusterState state) {
        Map<String, SurvivingStores> held = new HashMap<>();
        state.survivingStores().forEach(stores -> held.put(stores.latest().volumeId(), stores));
        Map<String, SurvivingStores> unclaimed = new HashMap<>(held);
        var all = new ArrayList<LostVolume>();
        for (Volume volume : state.volumes().values()) {
            volume.id().or(volume::soughtId).ifPresent(id -> {
                unclaimed.remove(id);
                if (volume.recovering()) {
                    SurvivingStores stores = held.get(id);
                    all.add(new LostVolume(
                            id, Optional.ofNullable(stores).map(SurvivingStores::latest), stores, volume));
                } else if (volume.underSurvey() || volume.soughtId().equals(Optional.of(id))) {
                    all.add(new LostVolume(id, Optional.of(volume.authority().orElseThrow()), null, volume));
                }
            });
        }
        unclaimed.forEach((id, stores) -> all.add(new LostVolume(id, Optional.of(stores.latest()), stores, null)));
        return all;
    }

    Report report() {
        return new Report(lostVolumes.stream().map(this::finding).toList(), state.doubts());
    }

    private Finding finding(LostVolume lost) {
        Volume volume = lost.volume();
        SurvivingStores stores = lost.stores();
        Step step = volume == null ? begin(lost, lost.authority().orElseThrow()) : follow(lost, volume);
        int voters = stores != null
                ? stores.counted().size()
                : lost.authority().map(found -> found.voters().size()).orElse(0);
        int found = stores != null
                ? voters - stores.missing().size()
                : (int) lost.authority().stream().flatMap(this::votersWithANode).count();
        return new Finding(
                lost.name(),
                lost.id(),
                lost.authority().map(known -> known.spec().sizeBytes()).orElse(0L),
                lost.identity().claim(),
                found,
                voters,
                lost.authority().map(RecoveryPlanner::snapshotNames).orElse(List.of()),
                step.state(),
                step.message(),
                step.writes(),
                lost.identity());
    }

    private Stream<Authority.Member> votersWithANode(Authority authority) {
        return authority.members().stream()
                .filter(member -> authority.voters().contains(member.replica()))
                .filter(member -> state.nodes().containsKey(member.node()));
    }

    private static List<String> snapshotNames(Authority authority) {
        return authority.lineage().kept().stream()
                .filter(entry -> !entry.hidden())
                .map(Lineage.Snapshot::name)
                .toList();
    }

    private Step begin(LostVolume lost, Authority found) {
        Optional<String> obstacle = lost.obstacle().filter(_ -> !request.partial());
        if (obstacle.isPresent()) {
            return Step.blocked(obstacle.get() + " To salvage it, or to delete its stores, begin with: kubectl keelson"
                    + " recover " + lost.id() + " --partial");
        }
        String name = requireNonNullElse(request.newName(), lost.name());
        String rename = "kubectl keelson recover " + lost.id() + " --name NAME";
        if (lostVolumes.stream().anyMatch(other -> contests(other, lost))) {
            return Step.blocked(
                    "Several lost volumes have this name. Recover one by its ID, and any other with: " + rename);
        }
        var manifest = new VolumeManifest(
                found, state.attachments().values(), state.nodes().keySet());
        Volume namesake = state.volumes().get(name);
        if (namesake == null) {
            return Step.write(manifest.create(name));
        }
        if (namesake.id().isEmpty() && namesake.soughtId().isEmpty() && !namesake.isMarkedForDeletion()) {
            return Step.write(manifest.adopt(namesake));
        }
        return Step.blocked("The name " + name + " belongs to another volume now, and both are untouched. If that one"
                + " holds nothing that you need, delete it and run this again. Or keep both: " + rename);
    }

    private boolean contests(LostVolume other, LostVolume lost) {
        return !other.id().equals(lost.id())
                && other.volume() == null
                && (request.newName() != null || other.name().equals(lost.name()))
                && (request.partial() || other.obstacle().isEmpty());
    }

    private Step follow(LostVolume lost, Volume volume) {
        Condition ready = Condition.find(volume.conditions(), Condition.READY).orElse(null);
        if (ready == null) {
            return Step.waiting("Waiting for the operator. If this lasts, check that it runs.");
        }
        if (!ready.holds()) {
            return needsAPerson(lost, volume, ready) ? Step.blocked(ready.message()) : Step.waiting(ready.message());
        }
        Authority authority = volume.authority().orElseThrow();
        return Stream.concat(
                        Stream.of(attachment(volume), new ClaimRecovery(state, request, volume, rivals(lost)).step()),
                        snapshotNames(authority).stream().map(name -> snapshot(name, authority)))
                .filter(step -> !step.equals(Step.DONE))
                .min(Comparator.comparing(step -> step.state() == Finding.State.Recovered))
                .orElse(Step.DONE);
    }

    private boolean needsAPerson(LostVolume lost, Volume volume, Condition ready) {
        boolean sourceIsLost = lost.authority()
                .flatMap(authority -> authority.lineage().filling())
                .filter(origin -> !state.volumes().containsKey(origin.volumeName()))
                .isPresent();
        // The operator's own words are awaited, which say how to salvage.
        boolean tooFew = volume.getSpec().salvage() == null
                && lost.obstacle().filter(ready.message()::contains).isPresent();
        return tooFew
                || is(ready, Reason.RECOVERY_REFUSED)
                || is(ready, Reason.IMPORT_INTERRUPTED)
                || (is(ready, Reason.STORES_NOT_FOUND) && lost.stores() == null)
                || (is(ready, Reason.SOURCE_MISSING) && sourceIsLost);
    }

    private static boolean is(Condition condition, Reason reason) {
        return condition.reason().equals(Words.camelCase(reason));
    }

    private static Step attachment(Volume volume) {
        return Condition.find(volume.conditions(), "Attached")
                .filter(attached -> is(attached, Reason.ATTACHING))
                .map(attached -> Step.waiting(attached.message()))
                .orElse(Step.DONE);
    }

    private Step snapshot(String name, Authority authority) {
        Snapshot snapshot = state.snapshots().get(name);
        if (snapshot != null && !snapshot.getSpec().volume().equals(authority.volumeName())) {
            return Step.blocked("Its snapshot " + name + " has no Snapshot, since one of volume "
                    + snapshot.getSpec().volume() + " has that name. It is kept, and appears when that is deleted.");
        }
        Optional<Condition> ready = Optional.ofNullable(snapshot).flatMap(Snapshot::readiness);
        if (ready.filter(Condition::holds).isPresent()) {
            return Step.DONE;
        }
        // One that outlived its Volume says that it is lost until the operator has looked again.
        return ready.filter(found -> found.needsAttention() && !found.message().contains("no longer lists"))
                .map(found -> Step.blocked("Its snapshot " + name + " is not ready. " + found.message()))
                .orElseGet(() -> Step.waiting("Waiting for its snapshots."));
    }

    /// The other chosen volumes that remember the same claim.
    private List<Authority> rivals(LostVolume lost) {
        String claim = lost.identity().claim();
        return lostVolumes.stream()
                .filter(other ->
                        !other.id().equals(lost.id()) && other.obstacle().isEmpty())
                .flatMap(other -> other.authority().stream())
                .filter(other -> claim != null && claim.equals(other.spec().claim()))
                .toList();
    }
}
