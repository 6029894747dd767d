package io.keelson.engine.block;

import io.keelson.authority.Position;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/// What an incomplete store's blocks are worth (R10): those below `cursor` are right as of `base`, and the rest as
/// of `floor`. An absent position stands for nothing.
public record RebuildProgress(
        @Nullable Position floor, long cursor, @Nullable Position base) {
    public static final RebuildProgress NOTHING = new RebuildProgress(null, 0, null);

    public static void write(ByteBuf out, RebuildProgress progress) {
        Encoding.writeOptional(out, progress.floor, Encoding::writePosition);
        Encoding.writeOptional(out.writeLong(progress.cursor), progress.base, Encoding::writePosition);
    }

    public static RebuildProgress read(ByteBuf in) {
        var progress = new RebuildProgress(
                Encoding.readOptional(in, Encoding::readPosition),
                in.readLong(),
                Encoding.readOptional(in, Encoding::readPosition));
        Encoding.requireBlocks(progress.cursor, 0);
        return progress;
    }
}
