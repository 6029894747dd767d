package io.keelson.agent;

import io.keelson.engine.client.Traffic;
import io.keelson.engine.node.VolumeFigures;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.replica.PrimaryFigures;
import io.keelson.engine.resync.SessionReport;
import io.keelson.telemetry.Series;
import io.keelson.telemetry.Series.Subject;
import java.util.Locale;

/// The series of one volume on one node. Counters are there from 0 on, or Prometheus would miss their first rise.
final class VolumeSeries {
    private static final double[] BOUNDS_SECONDS = Traffic.boundsSeconds();

    private VolumeSeries() {}

    static void add(Series series, String node, VolumeFigures figures) {
        Subject volume = series.volume(figures.name(), figures.claim());
        Subject here = volume.with("node", node);
        figures.traffic().stream()
                .filter(traffic -> traffic.kind() != Traffic.Kind.ZERO || !traffic.isUnused())
                .forEach(traffic -> addTraffic(here.with("operation", word(traffic.kind())), traffic));
        for (RotFinding.Kind kind : RotFinding.Kind.values()) {
            String help = "Damaged blocks, files or stores that this node has found.";
            long found = figures.rot().getOrDefault(kind, 0L);
            here.with("kind", word(kind)).counter("keelson_volume_rot_total", help, found);
        }
        addSessions(here, figures.sessions());
        PrimaryFigures primary = figures.primary();
        if (primary != null) {
            addSpace(here, primary);
            primary.lags().forEach(lag -> addLag(volume, lag));
            figures.sessions().recent().forEach(session -> addProgress(volume, session));
        }
    }

    private static void addTraffic(Subject operation, Traffic.Figures traffic) {
        operation.histogram(
                "keelson_volume_request_duration_seconds",
                "From a request's arrival at the agent to its answer.",
                BOUNDS_SECONDS,
                traffic.ended(),
                traffic.totalNanos() / 1e9);
        operation.counter(
                "keelson_volume_request_bytes_total", "Bytes of the requests that succeeded.", traffic.bytes());
        operation.counter("keelson_volume_request_errors_total", "Requests that got an I/O error.", traffic.failed());
        operation.gauge("keelson_volume_requests_waiting", "Requests that have no answer yet.", traffic.waiting());
    }

    private static void addSessions(Subject here, VolumeFigures.Sessions sessions) {
        String name = "keelson_volume_sessions_total";
        String help = "Catch-ups and rebuilds that this node has led to an end.";
        here.with("result", "completed").counter(name, help, sessions.completed());
        here.with("result", "failed").counter(name, help, sessions.failed());
        here.counter("keelson_volume_session_sent_bytes_total", "What its sessions have sent.", sessions.sentBytes());
    }

    private static void addSpace(Subject here, PrimaryFigures primary) {
        here.gauge("keelson_volume_data_bytes", "The blocks that hold data, on one replica.", primary.dataBytes());
        here.gauge(
                "keelson_volume_snapshot_bytes", "What only snapshots hold, on one replica.", primary.snapshotBytes());
    }

    private static void addLag(Subject volume, PrimaryFigures.Lag lag) {
        Subject replica = volume.with("replica", lag.replica()).with("node", lag.node());
        replica.gauge("keelson_replica_lag_records", "Committed records that it has not confirmed.", lag.records());
        replica.gauge("keelson_replica_lag_seconds", "For how long it has been out of sync.", lag.nanos() / 1e9);
    }

    private static void addProgress(Subject volume, SessionReport report) {
        Subject session = volume.with("replica", report.replica())
                .with("kind", word(report.baseKind() == null ? report.kind() : report.baseKind()));
        double share = Math.min(1, (double) report.bytesSent() / Math.max(1, report.bytesTotal()));
        session.gauge(
                "keelson_session_progress_ratio",
                "How much of its data the replica's latest session has sent.",
                report.phase() == SessionReport.Phase.COMPLETED ? 1 : share);
        session.gauge("keelson_session_size_bytes", "What that session has to send in all.", report.bytesTotal());
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
