package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Failure;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;

/// One volume of a local cluster. Every question is put to the API server afresh.
public record Volume(Api api, String name) {
    public record Replica(String name, String node) {
        public Path store(Api api) {
            return Path.of(api.await(Kind.REPLICA, name, "stored", replica -> replica.has("/status/path"))
                    .text("/status/path"));
        }
    }

    public static Volume create(Api api, String name, String spec) {
        api.create(Kind.VOLUME, name, spec);
        return new Volume(api, name);
    }

    /// A healthy volume of three replicas, attached where its primary is.
    public static Volume attachedLocally(Api api, String name, long sizeBytes) {
        Volume volume = detached(api, name, sizeBytes);
        volume.attachTo(volume.primary().node());
        return volume;
    }

    /// The same, attached to the one node that holds no replica, so that any replica can fail under a client.
    public static Volume attachedRemotely(Api api, String name, long sizeBytes) {
        Volume volume = detached(api, name, sizeBytes);
        volume.attachTo(volume.spareNode());
        return volume;
    }

    private static Volume detached(Api api, String name, long sizeBytes) {
        Volume volume = create(api, name, "{size: %d, replicas: 3}".formatted(sizeBytes));
        volume.awaitHealthy();
        return volume;
    }

    public Resource get() {
        return api.get(Kind.VOLUME, name);
    }

    public void change(String fields) {
        api.change(Kind.VOLUME, name, fields);
    }

    public void attachTo(String node) {
        change("{attachTo: %s}".formatted(node));
        awaitHealthy();
    }

    /// Detaches and deletes the volume, and waits until its stores are gone.
    public void delete() {
        change("{attachTo: null}");
        api.delete(Kind.VOLUME, name);
        api.awaitGone(Kind.VOLUME, name);
    }

    public Resource await(String state, Predicate<Resource> condition) {
        return api.await(Kind.VOLUME, name, state, condition);
    }

    public Resource awaitPhase(String phase) {
        return await(phase, volume -> volume.phase().equals(phase));
    }

    /// Waits until every replica is an in-sync voter, and the attachment, if there is one, serves.
    public Resource awaitHealthy() {
        return await("healthy", Volume::isHealthy);
    }

    public Resource awaitHealthyWithout(Replica replica) {
        return await(
                "healthy without " + replica,
                volume -> isHealthy(volume) && !volume.texts("/status/voters").contains(replica.name()));
    }

    public static boolean isHealthy(Resource volume) {
        return volume.phase().equals("Healthy")
                && volume.is("Ready")
                && volume.texts("/status/voters").size() == volume.number("/spec/replicas")
                && volume.text("/status/attachment/node").equals(volume.text("/spec/attachTo"))
                && volume.has("/status/attachment/uri") == volume.has("/spec/attachTo");
    }

    public long epoch() {
        return get().number("/status/epoch");
    }

    public String uri() {
        return await("attached", volume -> volume.has("/status/attachment/uri")).text("/status/attachment/uri");
    }

    public Replica primary() {
        Resource volume = await("led by a primary", candidate -> candidate.has("/status/primary"));
        return new Replica(volume.text("/status/primary/replica"), volume.text("/status/primary/node"));
    }

    public List<Replica> voters() {
        return get().texts("/status/voters").stream().map(this::replica).toList();
    }

    public List<Replica> followers() {
        Replica primary = primary();
        return voters().stream().filter(voter -> !voter.equals(primary)).toList();
    }

    public Replica replica(String identity) {
        return new Replica(
                identity,
                api.await(Kind.REPLICA, identity, "created", _ -> true).text("/spec/node"));
    }

    public void promote(Replica replica) {
        change("{promote: %s}".formatted(replica.name()));
        await(
                "led by " + replica,
                status -> isHealthy(status)
                        && status.text("/status/primary/replica").equals(replica.name()));
    }

    /// Takes a snapshot, and waits until it is ready.
    public Resource snapshot(String snapshot) {
        api.create(Kind.SNAPSHOT, snapshot, "{volume: %s}".formatted(name));
        return api.await(Kind.SNAPSHOT, snapshot, "ready", found -> found.is("Ready"));
    }

    public void deleteSnapshots() {
        api.listOfVolume(Kind.SNAPSHOT, name).forEach(snapshot -> api.delete(Kind.SNAPSHOT, snapshot.name()));
        await("rid of its snapshots", found -> !found.has("/status/authority/lineage/snapshots"));
    }

    /// Asks for a scrub, and returns its outcome.
    public Resource verify() {
        String request = UUID.randomUUID().toString();
        api.annotate(Kind.VOLUME, name, "keelson.io/verify", request);
        Resource answered = await(
                "verified", status -> status.text("/status/scrub/last/request").equals(request));
        return new Resource(answered.json().at("/status/scrub/last"));
    }

    public String spareNode() {
        List<String> taken = voters().stream().map(Replica::node).toList();
        return Home.NODES.stream()
                .filter(node -> !taken.contains(node))
                .findFirst()
                .orElseThrow(() -> new Failure(name + " has a voter on every node."));
    }

    /// Asks for the replica to be replaced by one of this name, on the spare node.
    public Replica replace(Replica old, String identity) {
        String choice = "{name: %s, node: %s}".formatted(identity, spareNode());
        api.change(Kind.REPLICA, old.name(), "{replace: true, replacement: %s}".formatted(choice));
        return replica(identity);
    }

    /// The sessions that are on record for a replica, oldest first.
    public List<Resource> sessions(Replica replica) {
        return api.listOfVolume(Kind.SESSION, name).stream()
                .filter(session -> session.text("/spec/replica").equals(replica.name()))
                .sorted(Comparator.comparingLong((Resource session) -> session.number("/spec/epoch"))
                        .thenComparingLong(session -> session.number("/spec/session")))
                .toList();
    }

    public Resource awaitSession(Replica replica, String state, Predicate<Resource> condition) {
        return Await.value(
                "a session of %s to be %s".formatted(replica, state),
                () -> sessions(replica).stream().filter(condition).findFirst());
    }

    public Resource awaitCompleted(Replica replica, String kind) {
        return awaitSession(
                replica,
                "a completed " + kind,
                session -> session.phase().equals("Completed")
                        && session.text("/spec/kind").equals(kind));
    }
}
