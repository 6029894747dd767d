package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Authority;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.wire.Envelope;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/// One node's hardware, and the agent process on it if one is running.
public final class Machine {
    private static final String DISK_ID = "disk";
    private static final long DISK_BYTES = 1L << 40;
    private static final Duration LEASE = Duration.ofSeconds(4);

    private final SimulatedCluster cluster;
    private final String name;
    private final FakeDisk disk;
    private final Set<String> ordersToDestroy = new TreeSet<>();
    private AgentProcess agent;
    private boolean reachesApi = true;
    private boolean renewing;
    private boolean plugged = true;
    private long leaseChanges;
    private NodeOrders orders = NodeOrders.NONE;

    Machine(SimulatedCluster cluster, String name) {
        this.cluster = cluster;
        this.name = name;
        disk = new FakeDisk(cluster.scheduler());
        disk.observe((operation, path) -> cluster.watchers().diskUsed(name, operation, path));
    }

    public String name() {
        return name;
    }

    public FakeDisk disk() {
        return disk;
    }

    /// The latest process, which may have died.
    public AgentProcess agent() {
        return agent;
    }

    public boolean alive() {
        return agent != null && agent.loop().alive();
    }

    public boolean running() {
        return alive() && !agent.loop().frozen();
    }

    /// Does nothing if a process is alive.
    public void start() {
        if (!alive()) {
            agent = new AgentProcess(cluster, this, DISK_ID);
            agent.setPlugged(plugged);
            changed("started");
            cluster.api().sendVolume(this);
            ordersToDestroy.forEach(this::sendDestroy);
            cluster.copy().started(this);
        }
    }

    public void kill() {
        agent.loop().kill();
        agent.endpoint().closeAll();
        changed("killed");
    }

    public void cutPower() {
        agent.loop().kill();
        disk.cutPower();
        changed("lost power");
    }

    public void wipe() {
        agent.loop().kill();
        disk.wipe();
        cluster.copy().delete();
        changed("lost its disk");
    }

    /// Stops, and has its disk replaced by a clone of another's.
    public void takeCloneOf(Machine original) {
        kill();
        disk.copyFrom(original.disk);
        cluster.copy().delete();
        changed("has a clone of the disk of " + original.name);
    }

    /// Both stop, and the other is left with an empty disk.
    public void takeDiskOf(Machine former) {
        former.cutPower();
        takeCloneOf(former);
        former.wipe();
    }

    /// Loses power and its disk, which is returned.
    public FakeDisk giveUpDisk() {
        cutPower();
        var removed = new FakeDisk(cluster.scheduler());
        removed.copyFrom(disk);
        wipe();
        return removed;
    }

    /// Loses power, and has the stores of a disk that it gave up beside those that it has now.
    public void takeBack(FakeDisk removed) {
        cutPower();
        disk.addAll("stores", removed);
        changed("has its former stores again");
    }

    public boolean hasStores() {
        return !disk.files("stores").isEmpty();
    }

    /// Takes the disk's mount away, or brings it back.
    public void setPlugged(boolean present) {
        plugged = present;
        agent.setPlugged(present);
        cluster.trace().note(name, present ? "has its disk" : "misses its disk");
    }

    /// Lets another program take all but `bytes`, or with [Long#MAX_VALUE] give it back. The agent notices soon.
    public void leaveFree(long bytes) {
        disk.setFreeBytes(bytes);
        agent.lookAtDisk();
    }

    public void freeze() {
        agent.loop().freeze();
        changed("frozen");
    }

    public void thaw() {
        agent.loop().thaw();
        changed("thawed");
    }

    public void setReachesApi(boolean reaches) {
        reachesApi = reaches;
        changed(reaches ? "reaches the API server" : "cut off from the API server");
    }

    /// Hands the agent an authority, in its turn, as a stale read does before the watch catches up.
    public void send(Authority authority) {
        agent.deliver(node -> node.apply(authority, false));
        cluster.api().sendVolume(this);
    }

    boolean reachesApi() {
        return reachesApi;
    }

    void orderDestroyed(String replica) {
        if (ordersToDestroy.add(replica)) {
            sendDestroy(replica);
        }
    }

    private void sendDestroy(String replica) {
        String volumeId = cluster.api().authority().volumeId();
        agent.deliver(node -> node.destroy(volumeId, replica, failure -> {
            if (failure.isEmpty()) {
                ordersToDestroy.remove(replica);
                cluster.api().removeReplica(replica);
            }
        }));
    }

    private void changed(String how) {
        cluster.trace().note(name, how);
        cluster.watchers().disturbed();
        cluster.network().review();
        cluster.api().resume();
        if (renewing != (running() && reachesApi)) {
            renewing = !renewing;
            long change = ++leaseChanges;
            Instant since =
                    renewing ? null : Resources.instant(cluster.scheduler().nowNanos());
            cluster.scheduler().after(renewing ? 0 : LEASE.toNanos(), () -> {
                if (leaseChanges == change) {
                    cluster.api().report(facts(since));
                }
            });
        }
    }

    /// For a machine that runs.
    public void order(NodeOrders given) {
        orders = given;
        cluster.api().report(facts(null));
    }

    private NodeFacts facts(@Nullable Instant goneSince) {
        var space = new NodeFacts.DiskFacts(DISK_ID, List.of(), DISK_BYTES, DISK_BYTES, 0, List.of());
        return new NodeFacts(name, "", Map.of(), goneSince, List.of(space), Envelope.VERSION, Authority.FORMAT, orders);
    }
}
