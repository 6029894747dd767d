package io.keelson.engine.store.wal;

import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.store.extent.Slots;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;

/// The retained WAL, oldest segment first.
public final class Segments {
    private final Deque<Segment> segments = new ArrayDeque<>();
    long nextSegment;
    public long nextGroup;
    private long overwritableLsn;

    Segments(WalBounds bounds) {
        nextSegment = bounds.firstSegment();
        nextGroup = bounds.firstGroup();
    }

    public void add(Segment segment) {
        segments.addLast(segment);
        nextSegment = Math.max(nextSegment, segment.sequence + 1);
    }

    public Collection<Segment> all() {
        return segments;
    }

    /// Notes a durable group.
    public void index(Segment segment, GroupHeader header, List<LogEntry> entries, Slots slots) {
        for (Segment earlier : segments.reversed()) {
            earlier.cutAfter(header.marks().firstLsn() - 1);
            if (earlier.hasRecords()) {
                break;
            }
        }
        segment.index(header, entries);
        nextGroup++;
        // No replica will ask for these large writes, so a small one into their chunks need not copy them.
        for (Segment pinning : segments) {
            overwritableLsn = Math.max(
                    overwritableLsn, pinning.loosenPinsUpTo(header.marks().heldByAllLsn(), slots));
        }
    }

    /// The first record held, if there is one.
    public OptionalLong firstLsn() {
        for (Segment segment : segments) {
            if (segment.hasRecords()) {
                return OptionalLong.of(segment.firstLsn());
            }
        }
        return OptionalLong.empty();
    }

    public Segment holding(long lsn) {
        return segments.stream()
                .filter(segment -> segment.lastLsn() >= lsn)
                .findFirst()
                .orElseThrow();
    }

    /// Takes out the oldest segments that neither replay from `floorLsn` nor another replica needs. Past the bound on
    /// retention, a replica loses its pin rather than the primary its disk (R5).
    public List<Segment> takeUnneeded(
            long floorLsn, RecoveryPoints needs, long retentionBytes, Predicate<Segment> inUse) {
        long retained = heldBytesUpTo(floorLsn);
        var taken = new ArrayList<Segment>();
        while (!segments.isEmpty()) {
            Segment oldest = segments.getFirst();
            if (oldest.lastLsn() > floorLsn
                    || oldest.readers > 0
                    || inUse.test(oldest)
                    || (retained <= retentionBytes && isNeeded(oldest, needs))) {
                break;
            }
            retained -= oldest.heldBytes;
            taken.add(segments.removeFirst());
        }
        return taken;
    }

    /// The last record that every replica which can still catch up has, or 0 if nothing is known of them.
    public long heldByAll(RecoveryPoints needs) {
        long oldestLsn = firstLsn().orElse(0);
        long held = needs.lsns().isEmpty() ? 0 : Long.MAX_VALUE;
        for (long lsn : needs.lsns()) {
            held = lsn >= oldestLsn - 1 ? Math.min(held, lsn) : held;
        }
        return held;
    }

    /// Notes damage at or before `lsn`. A replica that needs those records is rebuilt instead.
    public void giveUpTo(long lsn) {
        overwritableLsn = Math.max(overwritableLsn, lsn);
    }

    /// The last record that can no longer be read back: it is damaged, or its slots may have been overwritten.
    public long overwritableLsn() {
        return overwritableLsn;
    }

    /// Whether an idle checkpoint at the head would give a segment back.
    public boolean hasUnneeded(RecoveryPoints needs, long retentionBytes) {
        return !segments.isEmpty()
                && (!isNeeded(segments.getFirst(), needs) || heldBytesUpTo(Long.MAX_VALUE) > retentionBytes);
    }

    public List<Segment> takeAll() {
        List<Segment> taken = List.copyOf(segments);
        segments.clear();
        overwritableLsn = 0;
        return taken;
    }

    public WalBounds bounds(long firstSegmentIfNone) {
        long firstGroup = segments.stream()
                .mapToLong(segment -> segment.firstGroup)
                .filter(group -> group >= 0)
                .findFirst()
                .orElse(nextGroup);
        long firstSegment = segments.isEmpty() ? firstSegmentIfNone : segments.getFirst().sequence;
        return new WalBounds(firstSegment, firstGroup, nextGroup);
    }

    private long heldBytesUpTo(long lsn) {
        return segments.stream()
                .filter(segment -> segment.lastLsn() <= lsn)
                .mapToLong(segment -> segment.heldBytes)
                .sum();
    }

    /// A replica that is already behind the oldest record cannot catch up, so it pins nothing.
    private static boolean isNeeded(Segment oldest, RecoveryPoints needs) {
        return oldest.hasRecords()
                && needs.lsns().stream().anyMatch(lsn -> lsn >= oldest.firstLsn() - 1 && lsn < oldest.lastLsn());
    }
}
