package io.keelson.engine.store.wal;

import io.keelson.authority.Position;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.store.extent.ExtentFiles;
import io.keelson.engine.store.format.StoreException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;

/// A record as this store holds it. A write of whole chunks is stored once: its data goes to fresh slots of the
/// extent, and the WAL gets only their numbers and the checksums.
public final class LogEntry {
    /// Beside the kinds of [Encoding]: a write whose data lies in slots of the extent.
    private static final byte WRITE_IN_SLOTS = 3;

    static final int[] NO_SLOTS = {};

    public final WalRecord record;
    public final int[] slots;

    /// The WAL may name the slots only once their data is durable.
    boolean slotsPending;

    /// Its weight, and what applying it was expected to copy when it was settled.
    public long costBytes;

    LogEntry(WalRecord record, int[] slots) {
        this.record = record;
        this.slots = slots;
    }

    public Change change() {
        return record.change();
    }

    public long lsn() {
        return record.lsn();
    }

    public boolean inSlots() {
        return slots.length > 0;
    }

    public int encodedBytes() {
        if (!(change() instanceof Change.Write write)) {
            return Encoding.RECORD_HEADER_BYTES + Encoding.snapshotBytes(change());
        }
        int payload = inSlots() ? slots.length * Integer.BYTES : write.weight();
        return Encoding.RECORD_HEADER_BYTES + write.blockCount() * Integer.BYTES + payload;
    }

    public void encode(ByteBuf out) {
        Encoding.writePosition(out, record.position());
        if (inSlots()) {
            Encoding.writeChangeHeader(out, change(), WRITE_IN_SLOTS);
            Encoding.writeInts(out, slots);
            return;
        }
        Encoding.writeChangeHeader(out, change());
        if (change() instanceof Change.Write write) {
            out.writeBytes(write.data().nioBuffer());
        }
    }

    /// A small write's data is a slice of `in`. A large one has none until [#load].
    public static LogEntry decode(ByteBuf in, int chunkBlocks) {
        Position position = Encoding.readPosition(in);
        if (in.getByte(in.readerIndex()) != WRITE_IN_SLOTS) {
            return new LogEntry(new WalRecord(position, Encoding.readChange(in)), NO_SLOTS);
        }
        long firstBlock = in.skipBytes(1).readLong();
        var write = new Change.Write(firstBlock, Encoding.readInts(in, in.readInt()), Unpooled.EMPTY_BUFFER);
        return new LogEntry(new WalRecord(position, write), Encoding.readInts(in, write.blockCount() / chunkBlocks));
    }

    /// Gives a decoded entry verified data of its own, which the caller releases.
    public LogEntry load(ExtentFiles files) throws IOException {
        if (!(change() instanceof Change.Write write)) {
            return this;
        }
        ByteBuf data = files.allocator().directBuffer(write.weight());
        try {
            if (inSlots()) {
                files.readSlots(slots, data.writerIndex(write.weight()).nioBuffer());
            } else {
                data.writeBytes(write.data().nioBuffer());
            }
            if (!Blocks.intact(data, write.checksums())) {
                throw StoreException.damaged("the data of WAL record " + record.position() + " fails its checksum");
            }
            var loaded = new Change.Write(write.firstBlock(), write.checksums(), data.retain());
            return new LogEntry(new WalRecord(record.position(), loaded), slots);
        } finally {
            data.release();
        }
    }
}
