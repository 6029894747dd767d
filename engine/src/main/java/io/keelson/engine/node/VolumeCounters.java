package io.keelson.engine.node;

import io.keelson.authority.Authority;
import io.keelson.engine.host.Loop;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/// Adds up the sessions and the rot of one volume on this node.
final class VolumeCounters {
    /// Most sessions are shorter than the time between two scrapes.
    private static final Duration SHOWN_AFTER_END = Duration.ofMinutes(5);

    private final Loop loop;
    private final Map<RotFinding.Kind, Long> rot = new EnumMap<>(RotFinding.Kind.class);
    private final Map<String, Heard> latest = new TreeMap<>();
    private long completed;
    private long failed;
    private long sentBytes;

    private record Heard(SessionReport report, long nanos) {
        boolean isOf(SessionReport other) {
            return report.epoch() == other.epoch() && report.session() == other.session();
        }

        boolean isOver(long nowNanos) {
            return report.phase().compareTo(SessionReport.Phase.COMPLETED) >= 0
                    && nowNanos - nanos > SHOWN_AFTER_END.toNanos();
        }
    }

    VolumeCounters(Loop loop) {
        this.loop = loop;
    }

    void count(RotFinding finding) {
        rot.merge(finding.kind(), (long) finding.count(), Long::sum);
    }

    void count(SessionReport report, Authority authority) {
        Heard before = latest.put(report.replica(), new Heard(report, loop.nowNanos()));
        long counted = before != null && before.isOf(report) ? before.report.bytesSent() : 0;
        sentBytes += Math.max(0, report.bytesSent() - counted);
        completed += report.phase() == SessionReport.Phase.COMPLETED ? 1 : 0;
        failed += report.phase() == SessionReport.Phase.FAILED ? 1 : 0;
        forgetOld(authority);
    }

    Map<RotFinding.Kind, Long> rot() {
        return Map.copyOf(rot);
    }

    VolumeFigures.Sessions sessions(Authority authority) {
        forgetOld(authority);
        List<SessionReport> recent = latest.values().stream().map(Heard::report).toList();
        return new VolumeFigures.Sessions(completed, failed, sentBytes, recent);
    }

    private void forgetOld(Authority authority) {
        latest.values()
                .removeIf(heard -> heard.isOver(loop.nowNanos())
                        || authority.member(heard.report.replica()).isEmpty());
    }
}
