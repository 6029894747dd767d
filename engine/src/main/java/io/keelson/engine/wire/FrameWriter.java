package io.keelson.engine.wire;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.SnapshotPlan;
import io.keelson.engine.block.WalRecord;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/// Turns an envelope into the parts of one frame. Data is shared with the caller, not copied.
public final class FrameWriter {
    /// Below this a copy is cheaper than another part.
    private static final int MIN_SHARED_BYTES = 16 << 10;

    private final ByteBufAllocator allocator;
    private final List<ByteBuf> parts = new ArrayList<>(2);
    private ByteBuf out;

    private FrameWriter(ByteBufAllocator allocator, int expectedBytes) {
        this.allocator = allocator;
        this.out = allocator.directBuffer(expectedBytes);
    }

    /// The caller owns the parts.
    public static List<ByteBuf> encode(Envelope envelope, ByteBufAllocator allocator) {
        var writer = new FrameWriter(allocator, expectedBytes(envelope.message()));
        writer.out.writeShort(envelope.version());
        Encoding.writeText(writer.out, envelope.clusterId());
        Encoding.writeText(writer.out, envelope.volumeId());
        Encoding.writeText(writer.out, envelope.replica());
        writer.out.writeLong(envelope.epoch());
        writer.write(envelope.message());
        if (writer.out.isReadable()) {
            writer.parts.add(writer.out);
        } else {
            writer.out.release();
        }
        return writer.parts;
    }

    private static int expectedBytes(Message message) {
        int bytes = 512;
        if (message instanceof Message.WalData data) {
            for (WalRecord record : data.records().list()) {
                int weight = record.change().weight();
                bytes += 64 + (weight < MIN_SHARED_BYTES ? weight : weight / 1024);
            }
        }
        return bytes;
    }

    private void write(Message message) {
        switch (message) {
            case Message.WalData(var records, var needs) -> {
                Encoding.writeOptional(start(FrameType.WAL_DATA), needs, RecoveryPoints::write);
                write(records);
            }
            case Message.Sync(var round, var head, var cutTo) -> {
                Encoding.writePosition(start(FrameType.SYNC).writeLong(round), head);
                Encoding.writeOptional(out, cutTo, Encoding::writePosition);
            }
            case Message.SyncAck(var round, var facts) -> {
                Encoding.writeText(start(FrameType.SYNC_ACK).writeLong(round), facts.storeId());
                History.write(out, facts.history());
                Encoding.writeOptional(out, facts.rebuild(), RebuildProgress::write);
                out.writeLong(facts.session()).writeLong(facts.newestSnapshot());
            }
            case Message.SessionControl control -> write(control);
            case Message.SessionAck ack -> write(ack);
            case Message.SessionData.Wal(var session, var records) -> {
                start(FrameType.SESSION_WAL).writeLong(session);
                write(records);
            }
            case Message.SessionData.Base(var session, var batch) -> {
                start(FrameType.SESSION_BASE).writeLong(session);
                write(batch);
            }
            case Message.SessionDataAck(var session, var baseLane) ->
                start(FrameType.SESSION_DATA_ACK).writeLong(session).writeBoolean(baseLane);
            case Message.Refused(var reason) -> Encoding.writeText(start(FrameType.REFUSED), reason.name());
            case Message.Open(var connection, var attachmentId, var incarnation) -> {
                Encoding.writeText(start(FrameType.OPEN).writeLong(connection), attachmentId);
                Encoding.writeText(out, incarnation);
            }
            case Message.Opened(var connection) -> start(FrameType.OPENED).writeLong(connection);
            case Message.ConnectionRefused(var connection, var reason) ->
                Encoding.writeText(start(FrameType.CONNECTION_REFUSED).writeLong(connection), reason.name());
            case Message.Request request -> write(request);
            case Message.Room(var full, var bytesIfEmptied) ->
                start(FrameType.ROOM).writeBoolean(full).writeLong(bytesIfEmptied);
            case Message.Resends(var connection, var count) ->
                start(FrameType.RESENDS).writeLong(connection).writeInt(count);
            case Message.AwaitRoom(var connection) ->
                start(FrameType.AWAIT_ROOM).writeLong(connection);
            case Message.RoomFound(var connection) ->
                start(FrameType.ROOM_FOUND).writeLong(connection);
            case Message.Reply reply -> write(reply);
            case Message.ReadRange(var id, var reader, var snapshot, var firstBlock, var endBlock) -> {
                Encoding.writeText(start(FrameType.READ_RANGE).writeLong(id), reader);
                out.writeLong(snapshot).writeLong(firstBlock).writeLong(endBlock);
            }
            case Message.RangeData(var id, var range) -> {
                start(FrameType.RANGE_DATA).writeLong(id);
                out.writeLong(range.nextBlock()).writeLong(range.totalBytes());
                write(range.batch());
            }
            case Message.RangeRefused(var id, var reason) ->
                Encoding.writeText(start(FrameType.RANGE_REFUSED).writeLong(id), reason);
            case Message.RepairRequest(var id, var step) ->
                RepairCodec.write(start(FrameType.REPAIR_REQUEST).writeLong(id), step);
            case Message.RepairReply(var id, var result) ->
                RepairCodec.write(start(FrameType.REPAIR_REPLY).writeLong(id), result);
        }
    }

    private void write(Message.SessionControl control) {
        Contract contract = control.contract();
        Encoding.writeText(start(FrameType.SESSION_CONTROL), control.order().name());
        Encoding.writePosition(out.writeLong(contract.session()), contract.base());
        out.writeLong(contract.targetLsn()).writeLong(contract.deadline().toMillis());
        Encoding.writeOptional(out, contract.rebuild(), (_, rebuild) -> {
            RebuildProgress.write(out.writeBoolean(rebuild.delta()), rebuild.resumed());
            SnapshotPlan.write(out, rebuild.snapshots());
            out.writeLong(rebuild.totalBytes()).writeLong(rebuild.reservationBytes());
            out.writeInt(rebuild.copiesInSync());
        });
    }

    private void write(Message.SessionAck ack) {
        start(FrameType.SESSION_ACK).writeLong(ack.session());
        Encoding.writeText(out, ack.kind().name());
        Encoding.writeText(out, ack.phase().name());
        out.writeLong(ack.walAppliedLsn()).writeInt(ack.viewsHeld());
        out.writeLong(ack.baseProgress()).writeBoolean(ack.baseComplete());
        Encoding.writeText(out.writeLong(ack.achievedLsn()), ack.detail());
    }

    private void write(BaseBatch batch) {
        out.writeLong(batch.endBlock());
        Encoding.writeList(out, batch.holes(), (_, hole) -> {
            out.writeLong(hole.firstBlock()).writeLong(hole.endBlock());
        });
        Encoding.writeList(out, batch.regions(), (_, region) -> {
            out.writeLong(region.index()).writeLong(region.covered()).writeLong(region.present());
        });
        Encoding.writeInts(out, batch.checksums());
        writeData(batch.data());
    }

    private void write(Message.Request request) {
        Function<FrameType, ByteBuf> header =
                type -> start(type).writeLong(request.connection()).writeLong(request.id());
        switch (request.operation()) {
            case Operation.Append(var change) -> {
                var _ = header.apply(FrameType.APPEND);
                write(change);
            }
            case Operation.Patch(var block, var offset, var data) -> {
                header.apply(FrameType.PATCH).writeLong(block).writeInt(offset);
                writeData(data);
            }
            case Operation.Read(var first, var count) ->
                header.apply(FrameType.READ).writeLong(first).writeInt(count);
            case Operation.Describe(var first, var count) ->
                header.apply(FrameType.DESCRIBE).writeLong(first).writeInt(count);
        }
    }

    private void write(Message.Reply reply) {
        FrameType type = switch (reply.outcome()) {
            case Outcome.Committed _ -> FrameType.COMMITTED;
            case Outcome.Data _ -> FrameType.DATA;
            case Outcome.Described _ -> FrameType.DESCRIBED;
            case Outcome.Damaged _ -> FrameType.DAMAGED;
            case Outcome.NoRoom _ -> FrameType.NO_ROOM;
        };
        start(type).writeLong(reply.connection()).writeLong(reply.id());
        if (reply.outcome() instanceof Outcome.Data(var blocks)) {
            writeData(blocks);
        } else if (reply.outcome() instanceof Outcome.Described(var allocation)) {
            Encoding.writeList(out, allocation.runBlocks(), ByteBuf::writeInt);
        }
    }

    private void write(Records records) {
        Encoding.writePosition(out, records.previous());
        Encoding.writePosition(out, records.commit());
        out.writeInt(records.list().size());
        for (WalRecord record : records.list()) {
            Encoding.writePosition(out, record.position());
            write(record.change());
        }
    }

    private void write(Change change) {
        Encoding.writeChangeHeader(out, change);
        if (change instanceof Change.Write write) {
            writeData(write.data());
        }
    }

    private void writeData(ByteBuf data) {
        if (data.readableBytes() < MIN_SHARED_BYTES) {
            out.writeBytes(data, data.readerIndex(), data.readableBytes());
            return;
        }
        parts.add(out);
        parts.add(data.retainedSlice());
        out = allocator.directBuffer();
    }

    @SuppressWarnings("EnumOrdinal")
    private ByteBuf start(FrameType type) {
        return out.writeByte(type.ordinal());
    }
}
