package io.keelson.engine.simulation;

import io.keelson.engine.simulation.cluster.RebuildCounts;
import io.keelson.engine.simulation.cluster.Shape;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.simulation.invariant.Invariant;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// One run: faults under load, then calm in which the volume must heal, then the checks of all that happened.
public final class Simulation {
    private static final Duration TIME_TO_START = Duration.ofMinutes(1);
    /// Half of what `ElectionsAndRebuildsEnd` allows.
    private static final int MOST_REBUILDS_UNDER_LOAD = 8;

    private final Scheduler scheduler;
    private final SimulatedCluster cluster;
    private final List<Invariant> invariants;
    private final Paths paths;
    private final Workload workload;
    private final Saboteur saboteur;
    private final Person person;
    private final boolean plotted;
    private boolean calm;

    private Simulation(long seed, @Nullable Consumer<String> trace) {
        scheduler = new Scheduler(seed);
        plotted = scheduler.oneIn(4);
        cluster = new SimulatedCluster(scheduler, plotted ? Shape.forPlots(scheduler) : Shape.random(scheduler), trace);
        invariants = Invariant.watchAll(cluster);
        paths = new Paths(cluster);
        workload = new Workload(cluster);
        var losses = new Losses(cluster);
        saboteur = new Saboteur(cluster, losses);
        person = new Person(cluster, losses);
    }

    /// Returns the paths that the run reached.
    ///
    /// @param trace absent for none
    /// @throws AssertionError that names the seed
    public static Set<Path> run(long seed, @Nullable Consumer<String> trace) {
        try {
            return new Simulation(seed, trace).run();
        } catch (AssertionError | RuntimeException failure) {
            throw new AssertionError("seed " + seed + " failed: " + failure, failure);
        }
    }

    public static void watch(long seed, Watcher watcher) {
        var simulation = new Simulation(seed, null);
        simulation.cluster.watch(watcher);
        simulation.run();
    }

    private Set<Path> run() {
        begin();
        if (plotted) {
            playPlot();
        } else {
            playEpisodes();
        }
        saboteur.repairAll();
        person.archivist().finish();
        person.attachAnywhere();
        workload.burst(scheduler.random().nextInt(4));
        Ending.converge(cluster, person::salvageIfOwed);
        calm = true;
        workload.stop();
        saboteur.rot().heal(() -> Ending.converge(cluster, person::salvageIfOwed));
        Ending.verify(cluster, invariants);
        return paths.reached();
    }

    private void begin() {
        if (!plotted && scheduler.oneIn(3)) {
            person.archivist().keepBusy(paths);
        }
        person.attachAnywhere();
        scheduler.runUntil(TIME_TO_START, () -> cluster.api().authority() != null);
        if (!scheduler.oneIn(10)) {
            scheduler.runUntil(TIME_TO_START, () -> paths.reached().contains(Path.SERVING));
            cluster.client()
                    .filter(_ -> !scheduler.oneIn(3))
                    .ifPresent(client -> client.write(cluster.cells().all()));
            workload.burst(8);
        }
    }

    private void playPlot() {
        // The first handover, to the attached node, comes once the volume has been healthy for a moment.
        scheduler.runFor(Duration.ofSeconds(3));
        Ending.converge(cluster, () -> {});
        new Plots(cluster, paths, workload).playOne();
    }

    private void playEpisodes() {
        burstAtProtocolSteps();
        var schedule = new Schedule(cluster, paths, workload, saboteur, person);
        // Later writes paper over damage, so most runs are short.
        for (int left = scheduler.random().nextInt(1, scheduler.oneIn(8) ? 10 : 3); left > 0; left--) {
            schedule.episode();
        }
    }

    /// A burst may cost a rebuild its pin (R5), and the next rebuild would set off another burst. So the clients rest
    /// once they have outrun a replica often enough, and a rebuild that still does not end is the product's fault.
    private void burstAtProtocolSteps() {
        var rebuilds = new RebuildCounts();
        cluster.watch(rebuilds);
        paths.listen((path, _) -> {
            if (Path.BURSTS.contains(path)
                    && !calm
                    && rebuilds.replicasWithMoreThan(MOST_REBUILDS_UNDER_LOAD).isEmpty()) {
                workload.burst(scheduler.random().nextInt(8));
            }
        });
    }
}
