package io.keelson.engine.simulation;

import io.keelson.engine.simulation.cluster.Client;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Cells.Span;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/// Keeps every client busy in bursts, superseded ones too, with requests that overlap and are seldom aligned.
final class Workload {
    private final SimulatedCluster cluster;
    private final Scheduler scheduler;
    private final RandomGenerator random;
    private final int depth;
    private final int hotBlocks;
    private final int trimWeight;
    private final Latency pause;
    private int credit;

    Workload(SimulatedCluster cluster) {
        this.cluster = cluster;
        scheduler = cluster.scheduler();
        random = scheduler.random();
        depth = scheduler.pick(List.of(1, 2, 4, 8));
        hotBlocks = scheduler.pick(List.of(2, 6, cluster.shape().blocks()));
        trimWeight = scheduler.pick(List.of(1, 2, 6));
        pause = Latency.upTo(Duration.ofNanos(scheduler.pick(List.of(10_000, 500_000, 5_000_000))));
    }

    /// Lets the clients send up to this many more requests. What they cannot send yet, they send when they can.
    void burst(int requests) {
        credit = Math.max(credit, requests);
        for (Machine machine : cluster.machines()) {
            machine.agent().clients().forEach(client -> {
                client.onAnswer(() -> sendLater(client));
                IntStream.range(client.outstanding(), depth).forEach(_ -> sendLater(client));
            });
        }
    }

    void stop() {
        credit = 0;
    }

    private void sendLater(Client client) {
        if (credit > 0) {
            scheduler.after(pause.next(scheduler), () -> {
                if (credit > 0 && client.usable() && client.outstanding() < depth) {
                    credit--;
                    send(client);
                }
            });
        }
    }

    private void send(Client client) {
        switch (random.nextInt(14 + trimWeight)) {
            case 0, 1, 2 -> client.write(cells(4));
            case 3, 4, 5 -> client.write(blocks(2));
            case 6 -> client.write(chunks());
            case 7 -> client.write(scheduler.oneIn(3) ? cells(30) : chunks());
            case 8, 9, 10 -> client.read(cells(8));
            case 11, 12 -> client.read(blocks(12));
            case 13 -> client.allocation(cells(40));
            default -> client.zero(scheduler.oneIn(2) ? cells(12) : blocks(scheduler.oneIn(6) ? 24 : 4));
        }
    }

    private Span cells(int most) {
        return span(1, most);
    }

    private Span blocks(int most) {
        return span(Cells.PER_BLOCK, most);
    }

    private Span chunks() {
        return span(Cells.PER_BLOCK * cluster.shape().node().store().chunkBlocks(), 2);
    }

    private Span span(int unit, int mostUnits) {
        int end = cluster.cells().all().end();
        int reach = scheduler.oneIn(2) ? hotBlocks * Cells.PER_BLOCK : end;
        int first = random.nextInt(reach) / unit * unit;
        return new Span(first, Math.min(end, first + unit * random.nextInt(1, mostUnits + 1)));
    }
}
