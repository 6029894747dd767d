package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Lineage;
import io.keelson.authority.Position;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.wire.Records;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The records that passed between replicas, and so what the volume held at a position. A primary that was alone
/// sent none: what those decided is unknown.
final class SeenRecords {
    private final Cells cells;
    private final Map<Position, Seen> byPosition = new HashMap<>();

    /// By number and time.
    private final Map<List<Long>, Position> snapshots = new HashMap<>();

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Seen(Position previous, Span span, int[] values) {}

    SeenRecords(Cells cells) {
        this.cells = cells;
    }

    void add(Records records) {
        Position previous = records.previous();
        for (WalRecord record : records.list()) {
            if (!byPosition.containsKey(record.position())) {
                byPosition.put(record.position(), see(previous, record.change()));
            }
            if (record.change() instanceof Change.Take take) {
                snapshots.put(List.of(take.number(), take.takenMillis()), record.position());
            }
            previous = record.position();
        }
    }

    Optional<Position> positionOf(Lineage.Snapshot snapshot) {
        return Optional.ofNullable(snapshots.get(List.of(snapshot.number(), snapshot.timeMillis())));
    }

    /// The value of each cell, or [Request#UNKNOWN].
    int[] contentAt(@Nullable Position position) {
        var values = new int[cells.all().end()];
        Arrays.fill(values, Request.UNKNOWN);
        var changes = new ArrayList<Seen>();
        if (position != null && walk(position, Position.START, changes)) {
            Arrays.fill(values, Cells.ZEROS);
        }
        changes.reversed()
                .forEach(seen -> System.arraycopy(seen.values, 0, values, seen.span.first(), seen.values.length));
        return values;
    }

    /// How many chunks the records after `after`, up to and with `last`, touched. Absent if one was not seen.
    OptionalLong chunksTouched(Position after, Position last, int chunkBlocks) {
        var changes = new ArrayList<Seen>();
        if (!walk(last, after, changes)) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(changes.stream()
                .flatMapToInt(seen -> IntStream.range(seen.span.first(), seen.span.end()))
                .map(cell -> cell / Cells.PER_BLOCK / chunkBlocks)
                .distinct()
                .count());
    }

    private Seen see(Position previous, Change change) {
        Span span = Span.ofBlocks((int) change.firstBlock(), change.blockCount());
        return new Seen(
                previous,
                span,
                change instanceof Change.Write write
                        ? cells.values(ByteBufUtil.getBytes(write.data()), span)
                        : new int[span.end() - span.first()]);
    }

    /// Collects changes, newest first, and returns whether they reach back to `end`.
    private boolean walk(Position from, Position end, List<Seen> changes) {
        Position position = from;
        while (!position.equals(end) && byPosition.containsKey(position)) {
            changes.add(byPosition.get(position));
            position = byPosition.get(position).previous;
        }
        return position.equals(end);
    }
}
