package io.keelson.agent.cluster;

import io.keelson.crds.Session;
import io.keelson.engine.resync.SessionReport;
import io.keelson.kube.objects.Sizes;
import java.time.Duration;
import java.util.Locale;

/// A session's latest report, and how long it took to get there.
record SessionProgress(SessionReport report, long startedNanos, long updatedNanos) {
    boolean ended() {
        return phase().ended();
    }

    Session.Spec spec(String volume) {
        return new Session.Spec(
                volume,
                report.volumeId(),
                report.replica(),
                switch (report.kind()) {
                    case CATCH_UP -> Session.Kind.Catchup;
                    case REBUILD -> Session.Kind.Rebuild;
                },
                switch (report.baseKind()) {
                    case null -> null;
                    case FULL_COPY -> Session.BaseKind.FullCopy;
                    case SNAPSHOT -> Session.BaseKind.Snapshot;
                    case DELTA -> Session.BaseKind.Delta;
                },
                report.epoch(),
                report.session(),
                report.baseLsn(),
                report.targetLsn(),
                report.deadline().toSeconds());
    }

    Session.Status status() {
        long elapsedNanos = updatedNanos - startedNanos;
        long bytesPerSecond = elapsedNanos <= 0 ? 0 : (long) (report.bytesSent() * 1e9 / elapsedNanos);
        return new Session.Status(
                phase(),
                report.detail().isEmpty() ? null : report.detail(),
                report.appliedLsn(),
                report.baseProgress(),
                report.achievedLsn(),
                report.bytesSent(),
                report.bytesTotal(),
                percent(),
                bytesPerSecond == 0 ? null : Sizes.format(bytesPerSecond) + "/s",
                bytesPerSecond == 0 || ended() ? null : timeLeft(bytesPerSecond));
    }

    private Session.Phase phase() {
        return switch (report.phase()) {
            case ACCEPTED -> Session.Phase.Accepted;
            case RUNNING -> Session.Phase.Running;
            case COMPLETED -> Session.Phase.Completed;
            case FAILED -> Session.Phase.Failed;
        };
    }

    /// Sending the last byte is not completion, so only a completed session shows 100.
    private int percent() {
        if (phase() == Session.Phase.Completed) {
            return 100;
        }
        return report.bytesTotal() == 0 ? 0 : (int) Math.min(99, 100 * report.bytesSent() / report.bytesTotal());
    }

    private String timeLeft(long bytesPerSecond) {
        long seconds = Math.ceilDiv(Math.max(0, report.bytesTotal() - report.bytesSent()), bytesPerSecond);
        return Duration.ofSeconds(seconds).toString().substring("PT".length()).toLowerCase(Locale.ROOT);
    }
}
