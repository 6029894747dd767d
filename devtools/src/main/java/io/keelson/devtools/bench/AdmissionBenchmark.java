package io.keelson.devtools.bench;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import io.keelson.authority.Position;
import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.system.Failure;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.replica.PublicationGate;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.FrameReader;
import io.keelson.engine.wire.FrameReader.MalformedFrameException;
import io.keelson.engine.wire.FrameWriter;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import io.keelson.engine.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/// What fencing adds to a write at a replica: the shipped checks, on a frame that holds a single 4 KiB write.
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class AdmissionBenchmark {
    private static final long EPOCH = 3;
    private static final Geometry GEOMETRY = StoreSettings.defaults().geometry();

    private final Authority authority = authority();
    private final PublicationGate gate = new PublicationGate();
    private final ByteBuf frame = frameOfOneWrite(authority);
    private final Envelope decoded;

    public AdmissionBenchmark() {
        gate.fence(EPOCH);
        decoded = decode();
        if (refusal(decoded) != null) {
            throw new Failure("The benchmark's write is refused: " + refusal(decoded));
        }
    }

    @Benchmark
    public Envelope unfenced() {
        return decode();
    }

    @Benchmark
    public Object fenced() {
        Envelope envelope = decode();
        Refusal refusal = refusal(envelope);
        return refusal == null ? envelope : refusal;
    }

    @Benchmark
    public @Nullable Refusal checks() {
        return refusal(decoded);
    }

    private @Nullable Refusal refusal(Envelope envelope) {
        Refusal refusal = envelope.refusalUnder(authority);
        return refusal != null ? refusal : gate.admit(envelope.epoch());
    }

    private Envelope decode() {
        try {
            return FrameReader.decode(frame.readerIndex(0), GEOMETRY);
        } catch (MalformedFrameException e) {
            throw new Failure("The benchmark's frame is malformed.", e);
        }
    }

    private static ByteBuf frameOfOneWrite(Authority authority) {
        var previous = new Position(EPOCH, 1);
        Change write = Change.Write.of(0, Unpooled.wrappedBuffer(Load.randomData(Fio.BLOCK_BYTES)));
        var records = new Records(previous, List.of(new WalRecord(new Position(EPOCH, 2), write)), previous);
        Envelope envelope = Envelope.of(authority, "replica", EPOCH, new Message.WalData(records, null));
        ByteBuf frame = ByteBufAllocator.DEFAULT.directBuffer();
        for (ByteBuf part : FrameWriter.encode(envelope, ByteBufAllocator.DEFAULT)) {
            frame.writeBytes(part);
            part.release();
        }
        return frame;
    }

    private static Authority authority() {
        return new Authority(
                Authority.FORMAT,
                UUID.randomUUID().toString(),
                UUID.randomUUID().toString(),
                "volume",
                1,
                new Authority.Spec(Fio.VOLUME_BYTES, 3, 2, null, null),
                EPOCH,
                null,
                List.of(),
                List.of(),
                1,
                2,
                null,
                List.of(),
                Envelope.VERSION,
                Memory.EMPTY,
                Lineage.NONE);
    }
}
