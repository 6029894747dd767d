package io.keelson.devtools.bench.systems;

import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Workspace;
import org.jspecify.annotations.Nullable;

/// The cluster that sections share where they can, since it is slow to start. It starts on first use.
public final class SharedCluster {
    private final Workspace workspace;
    private final Report report;
    private @Nullable BenchCluster running;

    public SharedCluster(Workspace workspace, Report report) {
        this.workspace = workspace;
        this.report = report;
    }

    public BenchCluster get() {
        if (running == null) {
            running = new BenchCluster(workspace.child());
        }
        return running;
    }

    /// One whose processes have done nothing yet.
    public BenchCluster fresh() {
        stop();
        return get();
    }

    /// As [Report#attempt]. A part that fails may leave the cluster in any state, so the next gets a new one.
    public boolean attempt(String what, Runnable part) {
        boolean succeeded = report.attempt(what, part);
        if (!succeeded && running != null) {
            System.err.print(running.cluster().logTails());
            stop();
        }
        return succeeded;
    }

    public void stop() {
        if (running != null) {
            running.close();
            running = null;
        }
    }
}
