package io.keelson.engine.wire;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.Position;
import io.keelson.engine.block.Allocation;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.History;
import io.keelson.engine.block.LostBlocks;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.SnapshotPlan;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.block.WalRecord;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.List;

/// Parses a frame, and verifies the checksums of the blocks that it brings to be stored (R12).
public final class FrameReader {
    private static final List<FrameType> TYPES = List.of(FrameType.values());

    private final ByteBuf in;
    private final Geometry geometry;

    private FrameReader(ByteBuf in, Geometry geometry) {
        this.in = in;
        this.geometry = geometry;
    }

    public static final class MalformedFrameException extends Exception {
        MalformedFrameException(RuntimeException cause) {
            super(cause.getMessage(), cause);
        }
    }

    /// The buffers in the result are slices of `frame`, not retained.
    public static Envelope decode(ByteBuf frame, Geometry geometry) throws MalformedFrameException {
        try {
            var envelope = new Envelope(
                    frame.readUnsignedShort(),
                    Encoding.readText(frame),
                    Encoding.readText(frame),
                    Encoding.readText(frame),
                    frame.readLong(),
                    new FrameReader(frame, geometry).message());
            Encoding.require(!frame.isReadable(), "bytes follow the message");
            return envelope;
        } catch (IllegalArgumentException | IndexOutOfBoundsException malformed) {
            throw new MalformedFrameException(malformed);
        }
    }

    private Message message() {
        return switch (TYPES.get(in.readUnsignedByte())) {
            case WAL_DATA -> {
                RecoveryPoints needs = Encoding.readOptional(in, RecoveryPoints::read);
                yield new Message.WalData(records(), needs);
            }
            case SYNC -> new Message.Sync(in.readLong(), position(), Encoding.readOptional(in, Encoding::readPosition));
            case SYNC_ACK -> new Message.SyncAck(in.readLong(), facts());
            case SESSION_CONTROL ->
                new Message.SessionControl(Message.SessionControl.Order.valueOf(text()), contract());
            case SESSION_ACK -> sessionAck();
            case SESSION_WAL -> new Message.SessionData.Wal(in.readLong(), records());
            case SESSION_BASE -> new Message.SessionData.Base(in.readLong(), baseBatch());
            case SESSION_DATA_ACK -> new Message.SessionDataAck(in.readLong(), in.readBoolean());
            case REFUSED -> new Message.Refused(Refusal.valueOf(text()));
            case OPEN -> new Message.Open(in.readLong(), text(), text());
            case OPENED -> new Message.Opened(in.readLong());
            case CONNECTION_REFUSED -> new Message.ConnectionRefused(in.readLong(), Refusal.valueOf(text()));
            case APPEND -> new Message.Request(in.readLong(), in.readLong(), append());
            case PATCH -> new Message.Request(in.readLong(), in.readLong(), patch());
            case READ -> new Message.Request(in.readLong(), in.readLong(), read());
            case DESCRIBE -> new Message.Request(in.readLong(), in.readLong(), describe());
            case COMMITTED -> new Message.Reply(in.readLong(), in.readLong(), new Outcome.Committed());
            case DATA -> new Message.Reply(in.readLong(), in.readLong(), new Outcome.Data(rest()));
            case DESCRIBED -> new Message.Reply(in.readLong(), in.readLong(), described());
            case REPAIR_REQUEST -> new Message.RepairRequest(in.readLong(), RepairCodec.readStep(in, geometry));
            case REPAIR_REPLY -> new Message.RepairReply(in.readLong(), RepairCodec.readResult(in, geometry));
            case READ_RANGE -> readRange();
            case RANGE_DATA -> new Message.RangeData(in.readLong(), range());
            case RANGE_REFUSED -> new Message.RangeRefused(in.readLong(), text());
            case DAMAGED -> new Message.Reply(in.readLong(), in.readLong(), new Outcome.Damaged());
            case ROOM -> new Message.Room(in.readBoolean(), in.readLong());
            case RESENDS -> new Message.Resends(in.readLong(), in.readInt());
            case AWAIT_ROOM -> new Message.AwaitRoom(in.readLong());
            case ROOM_FOUND -> new Message.RoomFound(in.readLong());
            case NO_ROOM -> new Message.Reply(in.readLong(), in.readLong(), new Outcome.NoRoom());
        };
    }

    private Facts facts() {
        String storeId = text();
        History history = History.read(in);
        RebuildProgress rebuild = Encoding.readOptional(in, RebuildProgress::read);
        return new Facts(storeId, history, rebuild, in.readLong(), in.readLong());
    }

    private Contract contract() {
        return new Contract(
                in.readLong(),
                position(),
                in.readLong(),
                Duration.ofMillis(in.readLong()),
                Encoding.readOptional(in, _ -> rebuild()));
    }

    private Contract.Rebuild rebuild() {
        boolean delta = in.readBoolean();
        RebuildProgress resumed = RebuildProgress.read(in);
        return new Contract.Rebuild(delta, resumed, SnapshotPlan.read(in), in.readLong(), in.readLong(), in.readInt());
    }

    private Message.SessionAck sessionAck() {
        long session = in.readLong();
        var kind = Contract.Kind.valueOf(text());
        var phase = Message.SessionAck.Phase.valueOf(text());
        long appliedLsn = in.readLong();
        return new Message.SessionAck(
                session, kind, phase, appliedLsn, in.readInt(), in.readLong(), in.readBoolean(), in.readLong(), text());
    }

    private Records records() {
        Position previous = position();
        Position commit = position();
        List<WalRecord> list = Encoding.readList(in, _ -> new WalRecord(position(), change()));
        Position last = previous;
        for (WalRecord record : list) {
            Encoding.require(
                    record.lsn() == last.lsn() + 1 && record.position().epoch() >= last.epoch(),
                    "records are not consecutive");
            last = record.position();
        }
        return new Records(previous, list, commit);
    }

    private Change change() {
        Change change = Encoding.readChange(in);
        if (change instanceof Change.Write write) {
            Encoding.require(Blocks.intact(write.data(), write.checksums()), "a block fails its checksum");
        }
        return change;
    }

    private BaseBatch baseBatch() {
        long endBlock = in.readLong();
        Encoding.requireBlocks(endBlock, 0);
        List<BaseBatch.Hole> holes = Encoding.readList(in, _ -> new BaseBatch.Hole(in.readLong(), in.readLong()));
        holes.forEach(hole -> Encoding.requireBlocks(hole.firstBlock(), hole.endBlock() - hole.firstBlock()));
        List<BaseBatch.Region> regions = Encoding.readList(in, geometry::readBatchRegion);
        int blocks = regions.stream()
                .mapToInt(region -> Long.bitCount(region.present()))
                .sum();
        int[] checksums = Encoding.readInts(in, blocks);
        ByteBuf data = rest();
        Encoding.require(
                data.readableBytes() % BLOCK_BYTES == 0 && LostBlocks.intactOrMarked(data, checksums),
                "a block fails its checksum");
        return new BaseBatch(endBlock, holes, regions, checksums, data);
    }

    private Message readRange() {
        var read = new Message.ReadRange(in.readLong(), text(), in.readLong(), in.readLong(), in.readLong());
        long count = read.endBlock() - read.firstBlock();
        Encoding.requireBlocks(read.firstBlock(), count);
        Encoding.require(count <= SnapshotRange.MAX_BLOCKS, "a read is too large");
        return read;
    }

    private SnapshotRange range() {
        long nextBlock = in.readLong();
        long totalBytes = in.readLong();
        Encoding.requireBlocks(nextBlock, 0);
        BaseBatch batch = baseBatch();
        // These blocks become records, which have no way to say that one is lost.
        Encoding.require(!LostBlocks.anyMarked(batch), "a block fails its checksum");
        return new SnapshotRange(batch, nextBlock, totalBytes);
    }

    private Operation append() {
        Change change = change();
        Encoding.require(change.blockCount() > 0 && !(change instanceof Change.EpochStart), "not a client's change");
        return new Operation.Append(change);
    }

    private Operation patch() {
        var patch = new Operation.Patch(in.readLong(), in.readInt(), rest());
        Encoding.requireBlocks(patch.block(), 1);
        int lastOffset = BLOCK_BYTES - patch.data().readableBytes();
        Encoding.require(patch.offset() >= 0 && patch.offset() <= lastOffset, "a patch runs past its block");
        return patch;
    }

    private Operation read() {
        var read = new Operation.Read(in.readLong(), in.readInt());
        Encoding.requireBlocks(read.firstBlock(), read.count());
        Encoding.require(read.count() <= Operation.MAX_READ_BLOCKS, "a read is too large");
        return read;
    }

    private Operation describe() {
        var describe = new Operation.Describe(in.readLong(), in.readInt());
        Encoding.requireBlocks(describe.firstBlock(), describe.count());
        return describe;
    }

    private Outcome described() {
        return new Outcome.Described(new Allocation(Encoding.readList(in, ByteBuf::readInt)));
    }

    private ByteBuf rest() {
        return in.readSlice(in.readableBytes());
    }

    private Position position() {
        return Encoding.readPosition(in);
    }

    private String text() {
        return Encoding.readText(in);
    }
}
