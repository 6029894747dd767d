package io.keelson.engine.store.format;

import io.keelson.engine.block.Encoding;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.stream.Stream;

/// What a store knows apart from its data.
///
/// @param salt marks this store's WAL groups. No client can learn it, so none can write data that passes for one.
/// @param tornTail the end of the WAL was dropped, and the store has not been in sync since (A6)
/// @param authority the latest one seen, as text that the store does not read (A9)
public record Superblock(
        int format,
        StoreName name,
        String storeId,
        long salt,
        int chunkBlocks,
        long promisedEpoch,
        boolean tornTail,
        String authority) {

    public Superblock withFormat(int marker) {
        return new Superblock(marker, name, storeId, salt, chunkBlocks, promisedEpoch, tornTail, authority);
    }

    public Superblock withPromise(long epoch) {
        long highest = Math.max(epoch, promisedEpoch);
        return new Superblock(format, name, storeId, salt, chunkBlocks, highest, tornTail, authority);
    }

    public Superblock withTornTail(boolean torn) {
        return new Superblock(format, name, storeId, salt, chunkBlocks, promisedEpoch, torn, authority);
    }

    public Superblock withAuthority(String latest) {
        return new Superblock(format, name, storeId, salt, chunkBlocks, promisedEpoch, tornTail, latest);
    }

    public ByteBuf encode() {
        ByteBuf out = Unpooled.buffer().writeInt(format);
        Stream.of(name.clusterId(), name.volumeId(), name.replica(), storeId)
                .forEach(text -> Encoding.writeText(out, text));
        out.writeLong(salt).writeInt(chunkBlocks).writeLong(promisedEpoch).writeBoolean(tornTail);
        Encoding.writeText(out, authority);
        return out;
    }

    /// The marker comes first, so that it can be read whatever a later format puts after it.
    public static Superblock decode(ByteBuf in, int newestFormat) throws IOException {
        return StoreException.malformedAsDamage(() -> read(in, newestFormat));
    }

    private static Superblock read(ByteBuf in, int newestFormat) throws StoreException {
        int format = in.readInt();
        if (format > newestFormat) {
            throw StoreException.blocked("the store has format " + format + ", and this agent knows up to "
                    + newestFormat + ". Nothing was changed. Upgrade the agent.");
        }
        var name = new StoreName(Encoding.readText(in), Encoding.readText(in), Encoding.readText(in));
        String storeId = Encoding.readText(in);
        long salt = in.readLong();
        return new Superblock(
                format, name, storeId, salt, in.readInt(), in.readLong(), in.readBoolean(), Encoding.readText(in));
    }
}
