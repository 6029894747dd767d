package io.keelson.engine.store.checkpoint;

import io.keelson.engine.store.format.SealedFile;
import io.keelson.engine.store.format.StoreDirectory;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.roaringbitmap.RoaringBitmap;

/// The blocks that changed in each range of LSNs up to the floor, one bitmap file a range (R9).
public record ChangedRanges(StoreDirectory directory) {
    record Range(long afterLsn, long lastLsn) {
        public String name() {
            return afterLsn + "-" + lastLsn;
        }
    }

    /// Whether `ranges` run without a gap from `lsn` to `floorLsn`.
    static boolean cover(List<Range> ranges, long lsn, long floorLsn) {
        long reached = floorLsn;
        for (Range range : ranges.reversed()) {
            if (range.lastLsn == reached) {
                reached = range.afterLsn;
            }
        }
        return reached <= lsn;
    }

    /// The blocks of every range that reaches past `lsn`, or nothing if one is damaged: that only makes a gap.
    public Optional<RoaringBitmap> changedSince(List<Range> ranges, long lsn) throws IOException {
        var blocks = new RoaringBitmap();
        for (Range range : ranges) {
            if (range.lastLsn > lsn && !readInto(blocks, range)) {
                return Optional.empty();
            }
        }
        return Optional.of(blocks);
    }

    /// Durably adds `changes`, split at each need, and merges old ranges until at most `maxRanges` are left.
    List<Range> extend(List<Range> previous, ChangeLog changes, Collection<Long> needs, int maxRanges)
            throws IOException {
        if (changes.lastLsn() == changes.afterLsn()) {
            return previous;
        }
        var ranges = new ArrayList<>(previous);
        var ends = new TreeSet<>(needs);
        ends.add(changes.lastLsn());
        long start = changes.afterLsn();
        for (long end : ends.subSet(start, false, changes.lastLsn(), true)) {
            ranges.add(write(new Range(start, end), changes.changed(start, end)));
            start = end;
        }
        int pair = pairToMerge(ranges, needs);
        for (; ranges.size() > maxRanges && pair >= 0; pair = pairToMerge(ranges, needs)) {
            merge(ranges, pair);
        }
        directory.disk().syncDirectory(directory.changes());
        return ranges;
    }

    public void deleteAllBut(List<Range> kept) throws IOException {
        Set<String> names = kept.stream().map(Range::name).collect(Collectors.toSet());
        for (String name : directory.disk().list(directory.changes())) {
            String path = directory.changes() + "/" + name;
            if (!names.contains(name) && !path.equals(directory.checksumJournal())) {
                directory.disk().delete(path);
            }
        }
    }

    /// Picks the neighbours that are smallest for their age, so old ranges grow coarse and large bitmaps are seldom
    /// rewritten. The boundary that a replica would recover from is spared.
    private static int pairToMerge(List<Range> ranges, Collection<Long> needs) {
        int best = -1;
        double bestCost = Double.MAX_VALUE;
        for (int index = 0; index + 1 < ranges.size(); index++) {
            Range newer = ranges.get(index + 1);
            long start = ranges.get(index).afterLsn;
            double cost = (double) (newer.lastLsn - start) / (double) (ranges.getLast().lastLsn - start);
            boolean spared = needs.stream().anyMatch(lsn -> lsn >= newer.afterLsn && lsn < newer.lastLsn);
            if (!spared && cost < bestCost) {
                best = index;
                bestCost = cost;
            }
        }
        return best;
    }

    /// Ranges behind a damaged one are of no more use.
    private void merge(List<Range> ranges, int pair) throws IOException {
        Range older = ranges.remove(pair);
        Range newer = ranges.get(pair);
        var blocks = new RoaringBitmap();
        if (readInto(blocks, older) && readInto(blocks, newer)) {
            ranges.set(pair, write(new Range(older.afterLsn, newer.lastLsn), blocks));
        } else {
            ranges.subList(0, pair + 1).clear();
        }
    }

    private Range write(Range range, RoaringBitmap blocks) throws IOException {
        blocks.runOptimize();
        var bytes = ByteBuffer.allocate(blocks.serializedSizeInBytes());
        blocks.serialize(bytes);
        SealedFile.write(directory.disk(), path(range), Unpooled.wrappedBuffer(bytes.array()));
        return range;
    }

    /// Returns whether the range was intact.
    private boolean readInto(RoaringBitmap union, Range range) throws IOException {
        Optional<RoaringBitmap> blocks =
                SealedFile.readIfReadable(directory.disk(), path(range)).flatMap(ChangedRanges::parse);
        blocks.ifPresent(union::or);
        return blocks.isPresent();
    }

    /// The library believes what it reads, and fails in many ways on what is no bitmap.
    private static Optional<RoaringBitmap> parse(ByteBuf bytes) {
        var blocks = new RoaringBitmap();
        try {
            blocks.deserialize(bytes.nioBuffer());
            return Optional.of(blocks).filter(RoaringBitmap::validate);
        } catch (IOException | RuntimeException malformed) {
            return Optional.empty();
        }
    }

    private String path(Range range) {
        return directory.changes() + "/" + range.name();
    }
}
