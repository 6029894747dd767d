package io.keelson.engine.simulation;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import io.keelson.engine.simulation.cluster.ApiServer;
import io.keelson.engine.simulation.cluster.Client;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.Operator;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/// Chains of faults that are too long to come about by chance, on a volume of three replicas. The seed still picks
/// the sizes, the timing and the load. A step that does not come in time is passed over.
final class Plots {
    private static final Duration STEP_TIMEOUT = Duration.ofSeconds(8);

    private final SimulatedCluster cluster;
    private final Scheduler scheduler;
    private final Workload workload;
    private final Map<Path, Integer> counts = new EnumMap<>(Path.class);
    private final Machine primary;
    private final Machine follower;
    private final Machine third;
    private boolean over;

    /// The volume has settled.
    Plots(SimulatedCluster cluster, Paths paths, Workload workload) {
        this.cluster = cluster;
        this.scheduler = cluster.scheduler();
        this.workload = workload;
        paths.listen((path, _) -> counts.merge(path, 1, Integer::sum));
        primary = primaryNow();
        List<Machine> others =
                voters().stream().filter(machine -> !machine.equals(primary)).toList();
        follower = others.getFirst();
        third = others.getLast();
    }

    void playOne() {
        List<Runnable> plots = List.of(
                this::rivalTails,
                this::readsRaceResentWrites,
                this::proposalOutlivesItsEpoch,
                this::rebuildInterruptedAgainAndAgain,
                this::rebuildOutlivesWhatItsPrimaryKnew,
                this::rebuildFromAStrandedPrimary,
                this::blocksComeAndGoAfterASnapshot,
                this::learnerDiesJustAfterASnapshot,
                this::everyDiskStopsInItsCheckpoint,
                this::oldCloneOutlivesItsOriginal,
                this::onlyDiskMovesBesideALearner,
                this::lostStoreReturnsBesideAMovedOne,
                this::operatorStillSeesEveryStoreFailed,
                this::operatorStillSeesTheFormerAttachment,
                this::returnToAPrimaryThatJoinedLater);
        scheduler.pick(plots).run();
        over = true;
        cluster.network().heal();
        cluster.machines().forEach(Machine::start);
    }

    /// Two primaries in a row die with writes that no other replica has, and then the first comes back.
    private void rivalTails() {
        strandAndKill(primary);
        cluster.api().edit(spec -> spec.attachTo = follower.name());
        await(Path.SERVING, 1);
        strandAndKill(primaryNow());
        primary.start();
        cluster.api().edit(spec -> spec.attachTo = primary.name());
        await(Path.SERVING, 1);
        pause(100);
    }

    /// Writes to one block commit, their answers are lost, and the client reads the block while they are resent.
    private void readsRaceResentWrites() {
        Machine remote = cluster.machines().stream()
                .filter(machine -> !voters().contains(machine))
                .findFirst()
                .orElseThrow();
        cluster.api().edit(spec -> spec.attachTo = remote.name());
        Ending.converge(cluster, () -> {});
        Client client = cluster.client().orElseThrow();
        String leader = primaryNow().name();
        cluster.network().block(leader, remote.name());
        List<Request> writes = Stream.generate(() -> client.write(Span.ofBlocks(0, 1)))
                .limit(4)
                .toList();
        pause(200);
        cluster.network().sever(remote.name(), leader);
        cluster.network().heal();
        client.onAnswer(() -> {
            if (!writes.getLast().answered() && client.usable()) {
                client.read(Span.ofBlocks(0, 1));
            }
        });
        client.read(Span.ofBlocks(0, 1));
        scheduler.runUntil(STEP_TIMEOUT, writes.getLast()::answered);
    }

    private void proposalOutlivesItsEpoch() {
        cluster.api().edit(spec -> spec.replicas = scheduler.pick(List.of(2, 4)));
        await(Path.PROPOSAL, 1);
        cluster.operators().forEach(operator -> operator.setPaused(true));
        pause(100);
        primary.kill();
        cluster.api().edit(spec -> spec.attachTo = follower.name());
        pause(100);
        cluster.operators().forEach(operator -> operator.setPaused(false));
        await(Path.SERVING, 1);
        pause(100);
    }

    private void rebuildInterruptedAgainAndAgain() {
        startRebuild();
        for (int left = scheduler.random().nextInt(1, 4); left > 0; left--) {
            await(Path.BASE_SENT, scheduler.random().nextInt(1, 10));
            Machine victim = scheduler.pick(List.of(primary, third));
            victim.cutPower();
            victim.start();
        }
    }

    /// Both voters lose power, and one comes back without knowing all that it had committed.
    private void rebuildOutlivesWhatItsPrimaryKnew() {
        startRebuild();
        workload.burst(12);
        await(Path.WAL_LANE_DURING_BASE, scheduler.random().nextInt(1, 4));
        pause(3);
        primary.cutPower();
        follower.cutPower();
        scheduler.pick(List.of(primary, follower)).start();
        await(Path.REBUILD_STARTED, 1);
        pause(100);
    }

    /// The primary reaches its learner alone, takes writes that never commit, and dies.
    private void rebuildFromAStrandedPrimary() {
        startRebuild();
        cluster.network().block(primary.name(), follower.name());
        primary.setReachesApi(false);
        cluster.client()
                .ifPresent(client -> client.write(Span.ofBlocks(cluster.shape().blocks() - 2, 2)));
        pause(1500);
        primary.kill();
        primary.setReachesApi(true);
        cluster.network().sever(follower.name(), primary.name());
        cluster.api().edit(spec -> spec.attachTo = follower.name());
        await(Path.SERVING, 1);
    }

    private void returnToAPrimaryThatJoinedLater() {
        leaveBehind(third);
        cluster.api().request(replicaOn(follower), ReplicaRequest.REPLACE);
        await(Path.RETIREMENT, 1);
        Machine newcomer = voters().getLast();
        cluster.api().edit(spec -> spec.promoted = replicaOn(newcomer));
        await(Path.PRIMARY_NAMED, 1);
    }

    /// A replica leaves with data that neither its snapshot nor, by the time it returns, the volume has.
    private void blocksComeAndGoAfterASnapshot() {
        Span last = Span.ofBlocks(cluster.shape().blocks() - 4, 4);
        zeroAndWait(last);
        takeSnapshot();
        writeAndWait(last);
        pause(100);
        leaveBehind(third);
        zeroAndWait(last);
    }

    /// The learner's log gets a snapshot's record as soon as the base is whole, and then has to be replayed.
    private void learnerDiesJustAfterASnapshot() {
        startRebuild();
        for (int left = 2; left > 0 && !counts.containsKey(Path.SNAPSHOT_IN_THE_WAL_LANE); left--) {
            cluster.network().holdBulk(primary.name(), third.name());
            takeSnapshot();
            cluster.network().heal();
            counts.clear();
            scheduler.runUntil(
                    STEP_TIMEOUT,
                    () -> counts.containsKey(Path.REBUILD_STARTED)
                            || counts.containsKey(Path.SNAPSHOT_IN_THE_WAL_LANE));
        }
        // Until the group with that record is written, and no longer: a checkpoint may be about to end.
        var groups = new ArrayList<String>();
        cluster.watch(new Watcher() {
            @Override
            public void diskUsed(String node, FakeDisk.Operation operation, String path) {
                if (node.equals(third.name())
                        && operation == FakeDisk.Operation.WRITE_DURABLY
                        && path.contains("/wal/")) {
                    groups.add(path);
                }
            }
        });
        scheduler.runUntil(STEP_TIMEOUT, () -> !groups.isEmpty());
        third.kill();
    }

    /// A clone misses a write, and then no node that has the write is in reach. The volume has three replicas, and
    /// nobody has seen the clone; or it has one, and the clone ran beside it.
    private void oldCloneOutlivesItsOriginal() {
        Machine spare = machineWithoutStores();
        boolean alone = scheduler.oneIn(2);
        if (alone) {
            cluster.api().edit(spec -> spec.replicas = 1);
            Ending.converge(cluster, () -> {});
        }
        spare.takeCloneOf(alone ? primaryNow() : follower);
        if (alone) {
            spare.start();
            scheduler.runFor(STEP_TIMEOUT);
        } else {
            third.kill();
        }
        writeAndWait(Span.ofBlocks(0, 1));
        for (Machine holder : alone ? voters() : List.of(primary, follower)) {
            holder.setReachesApi(false);
            cluster.machines().forEach(other -> cluster.network().block(holder.name(), other.name()));
        }
        spare.start();
        third.start();
        scheduler.runFor(STEP_TIMEOUT);
        cluster.machines().forEach(machine -> machine.setReachesApi(true));
    }

    /// The disk of a volume's one replica goes into a node that is given a second replica before it starts.
    private void onlyDiskMovesBesideALearner() {
        Machine spare = machineWithoutStores();
        cluster.api().edit(spec -> spec.replicas = 1);
        Ending.converge(cluster, () -> {});
        spare.takeDiskOf(primaryNow());
        cluster.api().edit(spec -> {
            spec.replicas = 2;
            spec.attachTo = spare.name();
        });
        pause(200);
    }

    /// With no primary to replace it, a replica is lost and another moves to its node. Then its store returns, and
    /// that node leads and is cut off.
    private void lostStoreReturnsBesideAMovedOne() {
        if (scheduler.oneIn(3)) {
            startRebuild();
            await(Path.BASE_SENT, 1);
        }
        String moving = replicaOn(third);
        Stream.of(primary, follower, third).forEach(Machine::cutPower);
        scheduler.runFor(STEP_TIMEOUT);
        FakeDisk removed = follower.giveUpDisk();
        follower.takeDiskOf(third);
        follower.start();
        scheduler.runUntil(STEP_TIMEOUT, () -> cluster.machineOf(moving).equals(follower));
        follower.takeBack(removed);
        cluster.api().edit(spec -> spec.attachTo = follower.name());
        Stream.of(primary, follower, third).forEach(Machine::start);
        await(Path.SERVING, 1);
        cluster.machines().forEach(other -> cluster.network().block(follower.name(), other.name()));
        workload.burst(8);
        pause(1500);
    }

    /// All stores fail and open again, and one operator's watch of their reports stops in between.
    private void operatorStillSeesEveryStoreFailed() {
        Operator lagging = cluster.operators().getLast();
        List<Machine> voters = voters();
        voters.forEach(machine -> machine.setPlugged(false));
        scheduler.runFor(Duration.ofSeconds(2));
        lagging.stallWatch(ApiServer.Kind.REPLICA);
        voters.forEach(machine -> machine.setPlugged(true));
        scheduler.runFor(STEP_TIMEOUT);
        lagging.resumeWatch(ApiServer.Kind.REPLICA);
    }

    /// The attachment's agent restarts, and one operator's watch of the nodes has stopped.
    private void operatorStillSeesTheFormerAttachment() {
        Operator lagging = cluster.operators().getLast();
        Machine attached = cluster.machine(cluster.api().spec().attachTo());
        lagging.stallWatch(ApiServer.Kind.NODE);
        attached.kill();
        attached.start();
        scheduler.runFor(STEP_TIMEOUT);
        lagging.resumeWatch(ApiServer.Kind.NODE);
    }

    private Machine machineWithoutStores() {
        return cluster.machines().stream()
                .filter(machine -> !machine.hasStores())
                .findFirst()
                .orElseThrow();
    }

    /// Old and new blocks share their checksums' page, and the new ones lie in space that was never written.
    private void everyDiskStopsInItsCheckpoint() {
        Duration untilCheckpointed = cluster.shape().node().store().idleDelay().multipliedBy(4);
        zeroAndWait(cluster.cells().all());
        writeAndWait(Span.ofBlocks(cluster.shape().blocks() - 1, 1));
        scheduler.runFor(untilCheckpointed);
        List<String> files = List.of("/data", "/checksums", "/checkpoint.1", "/checkpoint.0");
        for (int round = 0; round < files.size(); round++) {
            for (Machine machine : voters()) {
                stopAtNextWrite(machine, files.get(round));
            }
            cluster.machines().forEach(Machine::start);
            writeAndWait(Span.ofBlocks(round, 1));
            scheduler.runFor(untilCheckpointed.plus(round == 0 ? STEP_TIMEOUT : Duration.ZERO));
        }
    }

    /// The write-back of data fails. In any other file, a power cut garbles the first sector as that is written.
    private void stopAtNextWrite(Machine machine, String file) {
        boolean cutsPower = !file.equals("/data");
        FakeDisk.Operation awaited = cutsPower ? FakeDisk.Operation.WRITE : FakeDisk.Operation.WRITE_BACK;
        cluster.watch(new Watcher() {
            private boolean sprung;

            @Override
            public void diskUsed(String node, FakeDisk.Operation operation, String path) throws IOException {
                if (!sprung && !over && operation == awaited && node.equals(machine.name()) && path.endsWith(file)) {
                    sprung = true;
                    if (!cutsPower) {
                        throw new IOException("injected I/O error");
                    }
                    machine.cutPower();
                    var noise = new byte[512];
                    scheduler.random().nextBytes(noise);
                    machine.disk().overwrite(path, 0, noise);
                }
            }
        });
    }

    private void takeSnapshot() {
        String name = "snapshot-" + cluster.api().spec().lineage().wanted().size();
        cluster.api().edit(spec -> spec.snapshots.add(name));
        scheduler.runUntil(
                STEP_TIMEOUT,
                () -> cluster.api()
                        .authority()
                        .lineage()
                        .named(name)
                        .filter(entry -> entry.state() == Lineage.State.TAKEN)
                        .isPresent());
    }

    private void strandAndKill(Machine leader) {
        cluster.machines().forEach(other -> cluster.network().block(leader.name(), other.name()));
        scheduler.runUntil(STEP_TIMEOUT, () -> cluster.client().isPresent());
        cluster.client().ifPresent(client -> client.write(Span.ofBlocks(0, 1)));
        pause(200);
        leader.kill();
        cluster.machines().forEach(other -> cluster.network().sever(other.name(), leader.name()));
        cluster.network().heal();
    }

    private void startRebuild() {
        leaveBehind(third);
        third.start();
        await(Path.REBUILD_STARTED, 1);
    }

    /// Rewrites the volume, and waits for a checkpoint to drop the WAL that would have told of it.
    private void leaveBehind(Machine machine) {
        machine.kill();
        writeAndWait(cluster.cells().all());
        for (int left = cluster.shape().node().store().segmentBytes() / BLOCK_BYTES / 2; left > 0; left--) {
            writeAndWait(Span.ofBlocks(0, 1));
        }
        scheduler.runFor(cluster.shape().node().store().idleDelay().multipliedBy(2));
    }

    private void writeAndWait(Span span) {
        requestAndWait(client -> client.write(span));
    }

    private void zeroAndWait(Span span) {
        requestAndWait(client -> client.zero(span));
    }

    private void requestAndWait(Function<Client, Request> send) {
        cluster.client().map(send).ifPresent(request -> scheduler.runUntil(STEP_TIMEOUT, request::answered));
    }

    private void await(Path path, int times) {
        counts.clear();
        scheduler.runUntil(STEP_TIMEOUT, () -> counts.getOrDefault(path, 0) >= times);
    }

    private void pause(int mostMillis) {
        scheduler.runFor(
                Duration.ofNanos(Latency.upTo(Duration.ofMillis(mostMillis)).next(scheduler)));
    }

    private Machine primaryNow() {
        Authority.Primary named = cluster.api().authority().primary();
        return named == null ? follower : cluster.machine(named.node());
    }

    private List<Machine> voters() {
        return cluster.api().authority().voters().stream()
                .map(cluster::machineOf)
                .toList();
    }

    private String replicaOn(Machine machine) {
        return cluster.api().written().reversed().stream()
                .flatMap(authority -> authority.members().stream())
                .filter(member -> member.node().equals(machine.name()))
                .map(Authority.Member::replica)
                .findFirst()
                .orElseThrow();
    }
}
