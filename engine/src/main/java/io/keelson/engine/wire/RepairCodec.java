package io.keelson.engine.wire;

import io.keelson.authority.Position;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.Inspection;
import io.keelson.engine.block.RegionCopy;
import io.netty.buffer.ByteBuf;

/// The binary form of steps of a repair and their answers. Readers throw as those of [Encoding] do.
final class RepairCodec {
    private static final int SURVEY = 0;
    private static final int FETCH = 1;
    private static final int MEND = 2;
    private static final int CHECK_FILES = 3;
    private static final int CONDEMN = 4;

    private static final int NOT_NOW = 0;
    private static final int INSPECTED = 1;
    private static final int MENDED = 2;

    private RepairCodec() {}

    static void write(ByteBuf out, RepairStep step) {
        switch (step) {
            case RepairStep.Survey(var asOf, var view, var firstRegion, var requested, var busy) ->
                start(out, SURVEY, asOf, view)
                        .writeLong(firstRegion)
                        .writeBoolean(requested)
                        .writeBoolean(busy);
            case RepairStep.Fetch(var asOf, var view, var region) ->
                start(out, FETCH, asOf, view).writeLong(region);
            case RepairStep.Mend(var asOf, var view, var good) -> writeCopy(start(out, MEND, asOf, view), good);
            case RepairStep.CheckFiles _ -> out.writeByte(CHECK_FILES);
            case RepairStep.Condemn(var reason) -> Encoding.writeText(out.writeByte(CONDEMN), reason);
        }
    }

    static RepairStep readStep(ByteBuf in, Geometry geometry) {
        return switch (in.readByte()) {
            case SURVEY ->
                new RepairStep.Survey(
                        Encoding.readPosition(in),
                        in.readLong(),
                        geometry.readRegionIndex(in),
                        in.readBoolean(),
                        in.readBoolean());
            case FETCH -> new RepairStep.Fetch(Encoding.readPosition(in), in.readLong(), geometry.readRegionIndex(in));
            case MEND -> new RepairStep.Mend(Encoding.readPosition(in), in.readLong(), readGoodCopy(in, geometry));
            case CHECK_FILES -> new RepairStep.CheckFiles();
            case CONDEMN -> new RepairStep.Condemn(Encoding.readText(in));
            default -> throw new IllegalArgumentException("unknown kind of step");
        };
    }

    static void write(ByteBuf out, RepairResult result) {
        switch (result) {
            case RepairResult.NotNow _ -> out.writeByte(NOT_NOW);
            case RepairResult.Inspected(var inspection) -> {
                out.writeByte(INSPECTED).writeLong(inspection.endRegion()).writeLong(inspection.readBytes());
                Encoding.writeList(out, inspection.regions(), RepairCodec::writeCopy);
            }
            case RepairResult.Mended(var count) -> out.writeByte(MENDED).writeInt(count);
        }
    }

    static RepairResult readResult(ByteBuf in, Geometry geometry) {
        return switch (in.readByte()) {
            case NOT_NOW -> new RepairResult.NotNow();
            case INSPECTED ->
                new RepairResult.Inspected(new Inspection(
                        in.readLong(), in.readLong(), Encoding.readList(in, _ -> geometry.readCopy(in))));
            case MENDED -> new RepairResult.Mended(in.readInt());
            default -> throw new IllegalArgumentException("unknown kind of result");
        };
    }

    private static ByteBuf start(ByteBuf out, int kind, Position asOf, long view) {
        Encoding.writePosition(out.writeByte(kind), asOf);
        return out.writeLong(view);
    }

    private static void writeCopy(ByteBuf out, RegionCopy copy) {
        Encoding.writeInts(
                out.writeLong(copy.index()).writeLong(copy.present()).writeLong(copy.damaged()), copy.checksums());
        out.writeInt(copy.data().length).writeBytes(copy.data());
    }

    private static RegionCopy readGoodCopy(ByteBuf in, Geometry geometry) {
        RegionCopy copy = geometry.readCopy(in);
        Encoding.require(copy.data().length > 0 && copy.intact() == copy.present(), "a block fails its checksum");
        return copy;
    }
}
