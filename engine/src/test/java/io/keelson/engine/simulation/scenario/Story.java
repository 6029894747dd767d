package io.keelson.engine.simulation.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.Ending;
import io.keelson.engine.simulation.cluster.Client;
import io.keelson.engine.simulation.cluster.Frames;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.Shape;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.simulation.invariant.Invariant;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/// A calm cluster for a scripted test. After the test every fault is undone, and the run must end as any other does:
/// healthy, linearizable, with equal replicas and no leak.
final class Story implements Watcher, AfterEachCallback {
    static final Duration MOMENT = Duration.ofMillis(100);
    static final Duration WHILE = Duration.ofSeconds(10);

    record Sent(String from, String to, Envelope envelope) {}

    final List<Sent> frames = new ArrayList<>();
    final List<SessionReport> sessions = new ArrayList<>();
    /// The latest of each replica.
    final Map<String, ReplicaReport> reports = new HashMap<>();
    final List<BlockDevice.Failure> failures = new ArrayList<>();
    SimulatedCluster cluster;
    private List<Invariant> invariants;

    /// Starts three replicas, with the client beside the primary.
    void begin() {
        begin(3);
    }

    void begin(int replicas) {
        cluster = new SimulatedCluster(
                new Scheduler(1),
                Shape.calm(replicas),
                Boolean.getBoolean("keelson.trace") ? System.out::println : null);
        invariants = Invariant.watchAll(cluster);
        cluster.watch(this);
        attachTo(cluster.machine("a"));
        until(
                "a local primary",
                () -> authority().primary() != null && primary().name().equals("a"));
        settle();
        frames.clear();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (context.getExecutionException().isEmpty()) {
            heal();
            settle();
            Ending.verify(cluster, invariants);
        }
    }

    void heal() {
        cluster.network().heal();
        cluster.api().setUp(true);
        for (Machine machine : cluster.machines()) {
            machine.setReachesApi(true);
            machine.thaw();
            machine.start();
        }
    }

    void attachTo(Machine machine) {
        cluster.api().edit(spec -> spec.attachTo = machine.name());
        settle();
    }

    void settle() {
        Ending.converge(cluster, () -> {});
    }

    void run(Duration time) {
        cluster.scheduler().runFor(time);
    }

    void until(String what, BooleanSupplier condition) {
        assertThat(cluster.scheduler().runUntil(Duration.ofMinutes(1), condition))
                .as(what)
                .isTrue();
    }

    Authority authority() {
        return cluster.api().authority();
    }

    Machine primary() {
        return cluster.machine(authority().primary().node());
    }

    Machine follower(int index) {
        return authority().voters().stream()
                .map(cluster::machineOf)
                .filter(machine -> !machine.equals(primary()))
                .toList()
                .get(index);
    }

    /// A machine that has never had a replica.
    Machine spare() {
        return cluster.machines().getLast();
    }

    String replicaOn(Machine machine) {
        return authority().members().stream()
                .filter(member -> member.node().equals(machine.name()))
                .findFirst()
                .orElseThrow()
                .replica();
    }

    ReplicaReport reportOf(Machine machine) {
        return reports.get(replicaOn(machine));
    }

    void part(Machine one, Machine other) {
        cluster.network().block(one.name(), other.name());
        cluster.network().block(other.name(), one.name());
    }

    void isolate(Machine machine) {
        cluster.machines().forEach(other -> part(machine, other));
    }

    Client client() {
        until("a device", () -> cluster.client().isPresent());
        return cluster.client().orElseThrow();
    }

    static Span block(int number) {
        return Span.ofBlocks(number, 1);
    }

    Request await(Request request) {
        until("an answer to " + request, request::answered);
        return request;
    }

    /// Returns the value written, once it is acknowledged.
    int write(int block) {
        return await(client().write(block(block))).value(0);
    }

    void writeEach(int first, int count) {
        IntStream.range(first, first + count).forEach(this::write);
    }

    /// Rewrites a few blocks until a replica that is away can no longer catch up from the WAL.
    void outrunTheWal(int... blocks) {
        IntStream.range(0, 80).forEach(index -> write(blocks[index % blocks.length]));
        run(MOMENT);
    }

    int read(int block) {
        return await(client().read(block(block))).value(block(block).first());
    }

    /// Makes a voter the primary, so that reads show what its store holds.
    void promote(Machine machine) {
        cluster.api().edit(spec -> spec.promoted = replicaOn(machine));
        until("the promotion", () -> authority().primary() != null && primary().equals(machine));
    }

    <M extends Message> List<M> sent(Machine from, Class<M> type) {
        return frames.stream()
                .filter(sent -> sent.from.equals(from.name()))
                .map(sent -> sent.envelope.message())
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    List<SessionReport> sessions(SessionReport.Phase phase) {
        return sessions.stream().filter(report -> report.phase() == phase).toList();
    }

    /// A frame of the present epoch that concerns the replica on `machine`.
    Envelope envelope(Machine machine, Message message) {
        return Envelope.of(authority(), replicaOn(machine), authority().epoch(), message);
    }

    /// Delivers a frame that `from` never sent, and returns what `to` answers at once.
    List<Message> forge(Machine from, Machine to, Envelope envelope) {
        int before = frames.size();
        to.agent().receive(from.name(), Frames.encode(envelope));
        return frames.stream().skip(before).map(sent -> sent.envelope.message()).toList();
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        frames.add(new Sent(from, to, frame));
    }

    @Override
    public void sessionReported(String node, SessionReport report) {
        sessions.add(report);
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        reports.put(report.replica(), report);
    }

    @Override
    public void requestFailed(String node, int attachment, BlockDevice.Failure failure) {
        failures.add(failure);
    }
}
