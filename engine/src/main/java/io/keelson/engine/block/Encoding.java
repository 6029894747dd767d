package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.authority.Position;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// The binary form of the values that both files and frames hold. Numbers are big-endian.
///
/// Readers throw `IllegalArgumentException` or `IndexOutOfBoundsException` on malformed input, and allocate no more
/// than the input could fill.
public final class Encoding {
    private static final byte EPOCH_START = 0;
    private static final byte ZERO = 1;
    private static final byte WRITE = 2;
    // 3 is a kind of the WAL alone.
    private static final byte TAKE = 4;
    private static final byte DROP = 5;

    /// A record's position, kind, first block and block count.
    public static final int RECORD_HEADER_BYTES = 29;

    private Encoding() {}

    public static void writeText(ByteBuf out, String text) {
        out.writeInt(ByteBufUtil.utf8Bytes(text)).writeCharSequence(text, UTF_8);
    }

    public static String readText(ByteBuf in) {
        return in.readString(readCount(in), UTF_8);
    }

    /// Reads the length of something whose items take at least a byte each.
    public static int readCount(ByteBuf in) {
        int count = in.readInt();
        require(count >= 0 && count <= in.readableBytes(), "a length runs past the end");
        return count;
    }

    public static void writePosition(ByteBuf out, Position position) {
        out.writeLong(position.epoch()).writeLong(position.lsn());
    }

    public static Position readPosition(ByteBuf in) {
        return new Position(in.readLong(), in.readLong());
    }

    public static <T> void writeOptional(ByteBuf out, @Nullable T value, BiConsumer<ByteBuf, T> writer) {
        out.writeBoolean(value != null);
        if (value != null) {
            writer.accept(out, value);
        }
    }

    public static <T> @Nullable T readOptional(ByteBuf in, Function<ByteBuf, T> reader) {
        return in.readBoolean() ? reader.apply(in) : null;
    }

    public static <T> void writeList(ByteBuf out, Collection<T> items, BiConsumer<ByteBuf, T> writer) {
        out.writeInt(items.size());
        items.forEach(item -> writer.accept(out, item));
    }

    public static <T> List<T> readList(ByteBuf in, Function<ByteBuf, T> reader) {
        var items = new ArrayList<T>();
        for (int left = readCount(in); left > 0; left--) {
            items.add(reader.apply(in));
        }
        return items;
    }

    public static void writeInts(ByteBuf out, int[] values) {
        for (int value : values) {
            out.writeInt(value);
        }
    }

    public static int[] readInts(ByteBuf in, int count) {
        require(count >= 0 && count <= in.readableBytes() / Integer.BYTES, "a list runs past the end");
        int[] values = new int[count];
        for (int index = 0; index < count; index++) {
            values[index] = in.readInt();
        }
        return values;
    }

    /// Writes all of a change but a write's data, which the caller puts next.
    public static void writeChangeHeader(ByteBuf out, Change change) {
        switch (change) {
            case Change.EpochStart _ -> writeChangeHeader(out, change, EPOCH_START);
            case Change.Zero _ -> writeChangeHeader(out, change, ZERO);
            case Change.Write _ -> writeChangeHeader(out, change, WRITE);
            case Change.Take(var number, var takenMillis, var sizeBytes) -> {
                writeChangeHeader(out, change, TAKE);
                out.writeLong(number).writeLong(takenMillis).writeLong(sizeBytes);
            }
            case Change.Drop(var number) -> {
                writeChangeHeader(out, change, DROP);
                out.writeLong(number);
            }
        }
    }

    public static void writeChangeHeader(ByteBuf out, Change change, byte kind) {
        out.writeByte(kind).writeLong(change.firstBlock()).writeInt(change.blockCount());
        if (change instanceof Change.Write write) {
            writeInts(out, write.checksums());
        }
    }

    /// A write's data is a slice of `in`, not retained.
    public static Change readChange(ByteBuf in) {
        byte kind = in.readByte();
        long firstBlock = in.readLong();
        int count = in.readInt();
        requireBlocks(firstBlock, count);
        return switch (kind) {
            case EPOCH_START -> new Change.EpochStart();
            case ZERO -> new Change.Zero(firstBlock, count);
            case TAKE -> new Change.Take(in.readLong(), in.readLong(), in.readLong());
            case DROP -> new Change.Drop(in.readLong());
            case WRITE -> {
                require(count > 0 && count <= Change.Write.MAX_BLOCKS, "a write is empty or too large");
                yield new Change.Write(firstBlock, readInts(in, count), in.readSlice(count * BLOCK_BYTES));
            }
            default -> throw new IllegalArgumentException("unknown kind of record: " + kind);
        };
    }

    /// What a record about a snapshot has after the usual header.
    public static int snapshotBytes(Change change) {
        return switch (change) {
            case Change.Take _ -> 3 * Long.BYTES;
            case Change.Drop _ -> Long.BYTES;
            default -> 0;
        };
    }

    public static void requireBlocks(long firstBlock, long count) {
        require(firstBlock >= 0 && count >= 0 && firstBlock <= Blocks.END - count, "blocks lie outside any volume");
    }

    public static void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalArgumentException(problem);
        }
    }
}
