package io.keelson.agent.store;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/// One read of consecutive records, from memory or from a segment.
final class RecordRead {
    private final long afterLsn;
    private final long lastLsn;
    private final int maxBytes;
    private final List<WalRecord> records = new ArrayList<>();
    private long bytes;

    RecordRead(long afterLsn, long lastLsn, int maxBytes) {
        this.afterLsn = afterLsn;
        this.lastLsn = lastLsn;
        this.maxBytes = maxBytes;
    }

    void from(RecentRecords recent, Consumer<List<WalRecord>> done) {
        for (LogEntry entry : recent.between(afterLsn, lastLsn)) {
            if (!add(entry)) {
                break;
            }
        }
        done.accept(records);
    }

    void from(Segment segment, ExtentFiles files, StoreWork work, Consumer<List<WalRecord>> done) {
        List<Segment.Group> span = segment.groupsFrom(afterLsn + 1, maxBytes);
        segment.readers++;
        work.compute(
                () -> {
                    segment.read(span, afterLsn, files, entry -> add(entry.load(files)));
                    return records;
                },
                done,
                () -> {
                    segment.readers--;
                    records.forEach(record -> record.change().release());
                });
    }

    /// Returns whether there is room for more.
    private boolean add(LogEntry entry) {
        records.add(entry.record);
        bytes += entry.change().weight();
        return bytes < maxBytes && entry.lsn() < lastLsn;
    }
}
