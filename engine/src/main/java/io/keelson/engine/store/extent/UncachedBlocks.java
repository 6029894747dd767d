package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.RegionCopy;
import io.keelson.engine.store.format.StoreException;
import java.io.IOException;
import java.nio.ByteBuffer;

/// Reads and rewrites blocks on the disk itself, where the page cache would hide rot. Every method blocks.
public record UncachedBlocks(ExtentFiles files) {
    private static final int MAX_REWRITES = 3;
    private static final byte[] NO_DATA = {};

    /// With its data, a block that only the cache still has right counts as damaged, and is given as the cache has
    /// it.
    public RegionCopy inspect(long chunk, int slot, long present, boolean withData) throws IOException {
        long address = files.address(slot, 0);
        var data = new byte[files.chunkBytes()];
        var stored = new RegionCopy(chunk, present, 0, readChecksums(address), data);
        if (!tryRead(address, ByteBuffer.wrap(data))) {
            readAroundBadSectors(address, ByteBuffer.wrap(data));
        }
        long intact = stored.intact();
        if (!withData) {
            return new RegionCopy(chunk, present, present & ~intact, stored.checksums(), NO_DATA);
        }
        var cachedData = new byte[files.chunkBytes()];
        var cached = new RegionCopy(chunk, present, 0, files.read(address, ByteBuffer.wrap(cachedData)), cachedData);
        long intactInCache = cached.intact();
        Blocks.forEach(intactInCache & ~intact, block -> {
            stored.block(block).put(cached.block(block));
            stored.checksums()[block] = cached.checksums()[block];
        });
        // A slot's other blocks may hold bytes that were trimmed.
        Blocks.forEach(
                Blocks.mask(0, files.chunkBlocks()) & ~present,
                block -> stored.block(block).put(new byte[BLOCK_BYTES]));
        return new RegionCopy(chunk, present, present & ~(intact & intactInCache), stored.checksums(), data);
    }

    /// The stored checksums alone, of a slot whose data has been inspected already.
    public RegionCopy list(long chunk, int slot, long present) throws IOException {
        return new RegionCopy(chunk, present, 0, readChecksums(files.address(slot, 0)), NO_DATA);
    }

    /// Durably puts the blocks of `good` in a slot, and reads them back.
    public void rewrite(int slot, RegionCopy good) throws IOException {
        for (int attempt = 0; attempt < MAX_REWRITES; attempt++) {
            Blocks.forEachRun(good.present(), (first, count) -> write(slot, good, first, count));
            files.checksums().sync();
            if (inspect(good.index(), slot, good.present(), true).damaged() == 0) {
                return;
            }
        }
        throw StoreException.damaged("a block that was repaired " + MAX_REWRITES + " times still reads back wrong");
    }

    /// Fills `target` after a read of it has failed. A block on a bad sector is left as zeros, and so fails its
    /// checksum. A disk that answers nothing is no case of rot: then this fails too.
    void readAroundBadSectors(long address, ByteBuffer target) throws IOException {
        for (int block = 0; block < target.remaining() / BLOCK_BYTES; block++) {
            ByteBuffer part = target.slice(target.position() + block * BLOCK_BYTES, BLOCK_BYTES);
            if (!tryRead(address + block, part)) {
                readChecksums(address);
                if (!tryRead(address + block, part)) {
                    readChecksums(address);
                    part.put(new byte[BLOCK_BYTES]);
                }
            }
        }
    }

    private void write(int slot, RegionCopy good, int first, int count) throws IOException {
        long address = files.address(slot, first);
        ByteBuffer blocks = ByteBuffer.wrap(good.data()).slice(first * BLOCK_BYTES, count * BLOCK_BYTES);
        files.writeDurably(address, blocks);
        files.checksums().write(address, good.checksums(), first, count);
    }

    private boolean tryRead(long address, ByteBuffer target) {
        try {
            files.data().readUncached(address * BLOCK_BYTES, target.duplicate());
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    private int[] readChecksums(long address) throws IOException {
        return files.checksums().readUncached(address - address % files.chunkBlocks(), files.chunkBlocks());
    }
}
