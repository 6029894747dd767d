package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.plan.Plan;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.FakeNetwork;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.RequestHistory;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.FrameReader;
import io.keelson.engine.wire.Message;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Machines, a network, an API server and operators, with one volume and perhaps its copy. All of it runs on one
/// thread, from one seed.
public final class SimulatedCluster {
    private static final long MOST_SKEW_NANOS = 300_000_000;

    /// Makes it up to three days.
    private static final long GROSS_SKEW_FACTOR = 864_000;

    private final Scheduler scheduler;
    private final Shape shape;
    private final Trace trace;
    private final Watchers watchers = new Watchers();
    private final FakeNetwork network;
    private final ApiServer api;
    private final RestoredVolume copy;
    private final List<Machine> machines = new ArrayList<>();
    private final List<Operator> operators = new ArrayList<>();
    private final Cells cells;
    private final RotLedger rot = new RotLedger();
    private final RequestHistory history;

    /// @param traceLines absent for no trace
    public SimulatedCluster(Scheduler scheduler, Shape shape, @Nullable Consumer<String> traceLines) {
        this.scheduler = scheduler;
        this.shape = shape;
        trace = new Trace(scheduler, traceLines);
        if (traceLines != null) {
            watch(trace);
        }
        watch(rot);
        trace.note("shape", shape);
        cells = new Cells(shape.blocks(), scheduler.random());
        history = new RequestHistory(cells);
        network = new FakeNetwork(scheduler, shape.liveLatency(), shape.bulkLatency());
        network.observe((from, to, frame) -> frameSent(from, to, decode(frame)));
        network.observeWires(watchers::disturbed);
        api = new ApiServer(this);
        copy = new RestoredVolume(this);
        watch(copy);
        for (int index = 0; index < shape.operators(); index++) {
            long skewNanos = index * scheduler.random().nextLong(-MOST_SKEW_NANOS, MOST_SKEW_NANOS);
            operators.add(new Operator(this, skewNanos % 4 == 0 ? skewNanos * GROSS_SKEW_FACTOR : skewNanos));
        }
        for (int index = 0; index < shape.nodes(); index++) {
            machines.add(new Machine(this, Character.toString('a' + index)));
        }
        machines.forEach(Machine::start);
    }

    public void watch(Watcher watcher) {
        watchers.add(watcher);
    }

    public Machine machine(String name) {
        return machines.get(name.charAt(0) - 'a');
    }

    /// Where a replica is, or was until it retired.
    public Machine machineOf(String replica) {
        return Stream.concat(api.written().reversed().stream(), api.forks().stream())
                .flatMap(authority -> authority.member(replica).stream())
                .findFirst()
                .map(member -> machine(member.node()))
                .orElseThrow();
    }

    /// The client of the present attachment, if its agent is running it.
    public Optional<Client> client() {
        Authority.Attachment attachment =
                api.authority() == null ? null : api.authority().attachment();
        return Optional.ofNullable(attachment)
                .flatMap(current -> machine(current.node()).agent().clients().stream()
                        .filter(client -> client.usable() && client.attachment() == api.attachmentNumber(current.id()))
                        .findFirst());
    }

    /// Whether the volume is healthy, attached as asked, and has nothing left to replace.
    public boolean settled() {
        Authority authority = api.authority();
        if (authority == null
                || api.rolledBack()
                || client().isEmpty()
                || authority.members().size() != api.spec().replicas()) {
            return false;
        }
        Plan status = api.status();
        return status.phase() == Plan.Phase.HEALTHY
                && status.attachmentServing()
                && copy.settled()
                && authority.spec().sizeBytes() == api.spec().sizeBytes()
                && authority.lineage().snapshots().stream()
                        .allMatch(entry -> entry.state() == Lineage.State.TAKEN && !entry.hidden())
                && authority.equals(status.authority());
    }

    /// Stops every agent as an orderly shutdown does. Returns whether all of them finished in time.
    public boolean shutDown(Duration limit) {
        api.setUp(false);
        var closed = new ArrayList<Machine>();
        machines.forEach(machine -> machine.agent().close(() -> closed.add(machine)));
        return scheduler.runUntil(limit, () -> closed.size() == machines.size());
    }

    /// Watchers hear only of the first volume's own frames.
    private void frameSent(String from, String to, Envelope frame) {
        if (frame.message() instanceof Message.RangeData) {
            watchers.snapshotSent(from, to);
        } else if (!(frame.message() instanceof Message.ReadRange) && !copy.owns(frame.volumeId())) {
            watchers.frameSent(from, to, frame);
        }
    }

    private Envelope decode(byte[] frame) {
        try {
            return FrameReader.decode(
                    Unpooled.wrappedBuffer(frame), shape.node().store().geometry());
        } catch (FrameReader.MalformedFrameException malformed) {
            throw new Violation("a malformed frame was sent: " + malformed.getMessage());
        }
    }

    public FakeLoop newProcess() {
        var loop = new FakeLoop(scheduler, shape.diskLatency());
        loop.interleaveOneIn(shape.interleaveOneIn());
        return loop;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    public Shape shape() {
        return shape;
    }

    public Trace trace() {
        return trace;
    }

    public FakeNetwork network() {
        return network;
    }

    public RestoredVolume copy() {
        return copy;
    }

    public ApiServer api() {
        return api;
    }

    public List<Machine> machines() {
        return machines;
    }

    public List<Operator> operators() {
        return operators;
    }

    public RotLedger rot() {
        return rot;
    }

    public Cells cells() {
        return cells;
    }

    public RequestHistory history() {
        return history;
    }

    Watcher watchers() {
        return watchers;
    }
}
