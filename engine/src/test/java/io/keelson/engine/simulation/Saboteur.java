package io.keelson.engine.simulation;

import io.keelson.authority.Authority;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.simulation.cluster.ApiServer;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.Operator;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.FakeDisk.Operation;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.FakeNetwork;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/// Breaks machines, disks, wires and the control plane. Each fault heals by itself, after a time of its own.
final class Saboteur implements Watcher {
    private static final List<Duration> OUTAGES = List.of(
            Duration.ofMillis(5),
            Duration.ofMillis(100),
            Duration.ofSeconds(1),
            Duration.ofSeconds(3),
            Duration.ofSeconds(6),
            Duration.ofSeconds(25));

    private static final Latency DELAYED = Latency.upTo(Duration.ofMillis(40));
    private static final Duration LASTING = Duration.ofMinutes(9);

    private final SimulatedCluster cluster;
    private final Scheduler scheduler;
    private final Losses losses;
    private final Rot rot;
    private final Set<Runnable> repairs = new LinkedHashSet<>();
    private final Map<String, Trap> traps = new HashMap<>();
    private final Set<String> failing = new HashSet<>();
    private boolean repaired;

    /// Goes off in a machine's disk call, once so many have passed.
    private static final class Trap {
        final boolean cutsPower;
        final boolean waitsForWal;
        int callsLeft;

        Trap(boolean cutsPower, Scheduler dice) {
            this.cutsPower = cutsPower;
            waitsForWal = dice.oneIn(2);
            callsLeft = dice.random().nextInt(waitsForWal ? 2 : 16);
        }
    }

    Saboteur(SimulatedCluster cluster, Losses losses) {
        this.cluster = cluster;
        this.scheduler = cluster.scheduler();
        this.losses = losses;
        this.rot = new Rot(cluster, losses);
        cluster.watch(this);
    }

    void inflict(Fault fault, Machine victim) {
        List<Machine> others = cluster.machines().stream()
                .filter(machine -> !machine.equals(victim))
                .toList();
        Machine other = scheduler.pick(others);
        switch (fault) {
            case KILL -> stop(victim, Machine::kill);
            case POWER_CUT -> stop(victim, Machine::cutPower);
            case POWER_CUT_EVERYWHERE -> cluster.machines().forEach(machine -> stop(machine, Machine::cutPower));
            case POWER_CUT_IN_DISK_CALL, DISK_ERROR ->
                traps.put(victim.name(), new Trap(fault != Fault.DISK_ERROR, scheduler));
            case FREEZE -> temporarily(victim::freeze, victim::thaw);
            case SLOW_DISK -> slowDown(victim.agent().loop());
            case HUNG_DISK -> victim.agent().loop().hangDisk(Duration.ofSeconds(scheduler.pick(List.of(3, 13))));
            case FAILING_DISK -> temporarily(() -> failing.add(victim.name()), () -> failing.remove(victim.name()));
            case DISK_HUNG_AT_START -> {
                victim.kill();
                victim.start();
                inflict(Fault.HUNG_DISK, victim);
            }
            case MISSING_MOUNT -> temporarily(() -> victim.setPlugged(false), () -> victim.setPlugged(true));
            case FULL_DISK -> fill(victim);
            case ALL_DISKS_FULL -> cluster.machines().forEach(this::fill);
            case WIPE -> losses.wipeIfCovered(victim).forEach(machine -> stop(machine, Machine::wipe));
            case DISASTER -> losses.wipeAllBut(victim).forEach(machine -> stop(machine, Machine::wipe));
            case MOVE_DISK -> moveDisk(victim, other);
            case ROT_IN_BLOCKS -> {
                if (!losses.hasDiskMoved()) {
                    rot.inBlocks(victim);
                }
            }
            case ROT_IN_FILES -> rot.inFiles(victim);
            case ISOLATE -> part(List.of(victim), others, true);
            case PARTITION ->
                part(
                        List.of(victim, other),
                        others.stream().filter(_ -> !scheduler.oneIn(3)).toList(),
                        true);
            case STRAND_PRIMARY -> strandPrimaryWith(victim);
            case ONE_WAY_PARTITION -> partOneWay(victim, scheduler.oneIn(2) ? others : List.of(other));
            case BROKEN_LINK ->
                others.stream()
                        .filter(_ -> scheduler.oneIn(2))
                        .forEach(peer -> cluster.network().sever(peer.name(), victim.name()));
            case STALLED_BULK_LANE -> stallBulk(victim, others);
            case API_OUTAGE ->
                temporarily(
                        () -> cluster.api().setUp(false), () -> cluster.api().setUp(true));
            case NODE_CUT_FROM_API -> temporarily(() -> victim.setReachesApi(false), () -> victim.setReachesApi(true));
            case OPERATOR_PAUSE -> pause(scheduler.pick(cluster.operators()));
            case STALLED_WATCH -> stallWatch(scheduler.pick(cluster.operators()));
            case ROLLBACK -> {
                if (losses.intact()) {
                    cluster.api().backups().restoreAny();
                }
            }
            case LASTING_PARTITION -> partForLong();
            case FLAPPING_LINK -> flap(victim, other, scheduler.random().nextInt(2, 12));
            case DELAY ->
                temporarily(
                        () -> cluster.network().latency(DELAYED, DELAYED),
                        () -> cluster.network()
                                .latency(
                                        cluster.shape().liveLatency(),
                                        cluster.shape().bulkLatency()));
            case OLD_AUTHORITY -> victim.send(scheduler.pick(cluster.api().written()));
            default -> throw new IllegalArgumentException(fault + " is for a person to do");
        }
    }

    Rot rot() {
        return rot;
    }

    /// Ends every fault now, but for rot.
    void repairAll() {
        repaired = true;
        traps.clear();
        List.copyOf(repairs).forEach(this::repair);
    }

    @Override
    public void diskUsed(String node, Operation operation, String path) throws IOException {
        if (failing.contains(node) && operation != Operation.READ) {
            throw new IOException("injected read-only filesystem");
        }
        Trap trap = traps.get(node);
        if (trap == null || (trap.waitsForWal && operation != Operation.WRITE_DURABLY) || trap.callsLeft-- > 0) {
            return;
        }
        traps.remove(node);
        Machine machine = cluster.machine(node);
        if (trap.cutsPower) {
            stop(machine, Machine::cutPower);
            return;
        }
        cluster.trace().note(node, "disk error");
        if (operation == Operation.READ) {
            cluster.rot().readFailed(path);
        }
        throw new IOException("injected I/O error");
    }

    private void moveDisk(Machine from, Machine preferred) {
        Stream.concat(Stream.of(preferred), cluster.machines().stream())
                .filter(to -> from.hasStores() && !to.hasStores())
                .findFirst()
                .filter(to -> losses.mayMoveDisk(from, to))
                .ifPresent(to -> {
                    stop(to, _ -> to.takeDiskOf(from));
                    stop(from, _ -> {});
                });
    }

    /// An agent that is not told finds out from its own writes.
    private void fill(Machine victim) {
        long bytes = scheduler.pick(List.of(0L, 0L, 20L, 40L)) * Blocks.BLOCK_BYTES;
        boolean unnoticed = scheduler.oneIn(2);
        temporarily(
                () -> {
                    if (unnoticed) {
                        victim.disk().setFreeBytes(bytes);
                    } else {
                        victim.leaveFree(bytes);
                    }
                },
                () -> victim.leaveFree(Long.MAX_VALUE));
    }

    private void stop(Machine machine, Consumer<Machine> how) {
        temporarily(() -> how.accept(machine), machine::start);
    }

    private void slowDown(FakeLoop process) {
        Latency slow = Latency.upTo(Duration.ofMillis(scheduler.pick(List.of(20, 500))));
        temporarily(
                () -> process.diskLatency(slow),
                () -> process.diskLatency(cluster.shape().diskLatency()));
    }

    private void pause(Operator operator) {
        temporarily(() -> operator.setPaused(true), () -> operator.setPaused(false));
    }

    private void stallWatch(Operator operator) {
        ApiServer.Kind kind = scheduler.pick(List.of(ApiServer.Kind.values()));
        temporarily(() -> operator.stallWatch(kind), () -> operator.resumeWatch(kind));
    }

    private void strandPrimaryWith(Machine companion) {
        Authority.Primary named = cluster.api().authority().primary();
        Machine primary = named == null ? companion : cluster.machine(named.node());
        boolean alone = scheduler.oneIn(2)
                && cluster.api().authority().voters().stream()
                        .map(cluster::machineOf)
                        .anyMatch(companion::equals);
        List<Machine> stranded = alone ? List.of(primary) : List.of(primary, companion);
        part(
                stranded,
                cluster.machines().stream()
                        .filter(machine -> !stranded.contains(machine))
                        .toList(),
                true);

        scheduler.after(Latency.upTo(scheduler.pick(OUTAGES.subList(0, 3))).next(scheduler), () -> {
            if (!repaired) {
                stop(primary, Machine::kill);
            }
        });
    }

    private void partForLong() {
        FakeNetwork network = cluster.network();
        between(cluster.machines(), cluster.machines(), (from, to) -> {
            if (scheduler.oneIn(5)) {
                network.block(from, to);
            }
        });
        scheduler.runFor(LASTING);
        network.heal();
    }

    private void flap(Machine from, Machine to, int times) {
        if (times > 0 && !repaired) {
            part(List.of(from), List.of(to), scheduler.oneIn(2));
            cluster.network().sever(from.name(), to.name());
            scheduler.after(Latency.upTo(scheduler.pick(OUTAGES)).next(scheduler), () -> flap(from, to, times - 1));
        }
    }

    private void partOneWay(Machine victim, List<Machine> peers) {
        boolean outward = scheduler.oneIn(2);
        part(outward ? List.of(victim) : peers, outward ? peers : List.of(victim), false);
    }

    private void part(List<Machine> senders, List<Machine> receivers, boolean bothWays) {
        FakeNetwork network = cluster.network();
        Consumer<BiConsumer<String, String>> onEachWire = action -> {
            between(senders, receivers, action);
            between(receivers, bothWays ? senders : List.of(), action);
        };
        temporarily(() -> onEachWire.accept(network::block), () -> onEachWire.accept(network::unblock));
    }

    private void stallBulk(Machine victim, List<Machine> others) {
        temporarily(
                () -> between(others, List.of(victim), cluster.network()::holdBulk),
                () -> between(others, List.of(victim), cluster.network()::unblock));
    }

    private static void between(List<Machine> senders, List<Machine> receivers, BiConsumer<String, String> action) {
        senders.forEach(from -> receivers.forEach(to -> action.accept(from.name(), to.name())));
    }

    private void temporarily(Runnable harm, Runnable undo) {
        harm.run();
        repairs.add(undo);
        scheduler.after(Latency.upTo(scheduler.pick(OUTAGES)).next(scheduler), () -> repair(undo));
    }

    private void repair(Runnable undo) {
        if (repairs.remove(undo)) {
            undo.run();
        }
    }
}
