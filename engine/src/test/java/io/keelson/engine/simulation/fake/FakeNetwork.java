package io.keelson.engine.simulation.fake;

import io.keelson.engine.host.Network.Lane;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/// The wires between nodes.
///
/// Frames are delayed, and lanes overtake each other. A blocked direction holds its frames, as TCP does, until it is
/// healed or the receiver tires of the silence. Each end notices a broken link in its own time.
public final class FakeNetwork {
    public static final Duration SILENCE = Duration.ofSeconds(2);

    public interface Observer {
        void sent(String from, String to, byte[] frame);
    }

    private final Scheduler scheduler;
    private final Map<String, Endpoint> endpoints = new TreeMap<>();
    private final Set<Direction> blocked = new HashSet<>();
    private final Set<Direction> bulkHeld = new HashSet<>();
    private final Set<Direction> dialling = new HashSet<>();
    private Runnable wireObserver = () -> {};
    private Latency live;
    private Latency bulk;
    private Observer observer = (_, _, _) -> {};

    public FakeNetwork(Scheduler scheduler, Latency live, Latency bulk) {
        this.scheduler = scheduler;
        this.live = live;
        this.bulk = bulk;
    }

    public void latency(Latency live, Latency bulk) {
        this.live = live;
        this.bulk = bulk;
    }

    public void observe(Observer observer) {
        this.observer = observer;
    }

    /// @param observer hears of each wire that is cut, healed or reset
    public void observeWires(Runnable observer) {
        wireObserver = observer;
    }

    /// Plugs in a new process of a node.
    public Endpoint join(String node, FakeLoop process) {
        var endpoint = new Endpoint(this, node, process);
        endpoints.put(node, endpoint);
        return endpoint;
    }

    public void block(String from, String to) {
        blocked.add(new Direction(from, to));
        wireObserver.run();
        review();
    }

    /// Stalls the bulk lane alone. The link stays up.
    public void holdBulk(String from, String to) {
        bulkHeld.add(new Direction(from, to));
    }

    public void unblock(String from, String to) {
        blocked.remove(new Direction(from, to));
        wireObserver.run();
        bulkHeld.remove(new Direction(from, to));
        review();
    }

    public void heal() {
        blocked.clear();
        wireObserver.run();
        bulkHeld.clear();
        review();
    }

    /// Breaks a link as a reset in the middle of the wire would.
    public void sever(String one, String other) {
        endpoints.get(one).reset(other);
        wireObserver.run();
    }

    /// Brings links in line with the world. To be called when a process has died, frozen or thawed.
    public void review() {
        for (Endpoint one : endpoints.values()) {
            one.review();
            for (Endpoint other : endpoints.values()) {
                if (one.node().compareTo(other.node()) < 0 && shouldLink(one, other)) {
                    dial(new Direction(one.node(), other.node()));
                }
            }
        }
    }

    private boolean shouldLink(Endpoint one, Endpoint other) {
        return one.seeks(other.node())
                && other.seeks(one.node())
                && !(one.linked(other.node()) && other.linked(one.node()))
                && open(one.node(), other.node(), Lane.LIVE)
                && open(other.node(), one.node(), Lane.LIVE);
    }

    private void dial(Direction pair) {
        if (dialling.add(pair)) {
            scheduler.after(4 * delay(Lane.LIVE) + delay(Lane.BULK), () -> {
                dialling.remove(pair);
                Endpoint one = endpoints.get(pair.from);
                Endpoint other = endpoints.get(pair.to);
                if (shouldLink(one, other)) {
                    LinkEnd.connect(one, other);
                }
            });
        }
    }

    boolean open(String from, String to, Lane lane) {
        var direction = new Direction(from, to);
        return !blocked.contains(direction) && (lane == Lane.LIVE || !bulkHeld.contains(direction));
    }

    long delay(Lane lane) {
        return (lane == Lane.LIVE ? live : bulk).next(scheduler);
    }

    Scheduler scheduler() {
        return scheduler;
    }

    Observer observer() {
        return observer;
    }

    private record Direction(String from, String to) {}
}
