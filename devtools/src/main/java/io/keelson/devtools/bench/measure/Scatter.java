package io.keelson.devtools.bench.measure;

import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.stream.LongStream;

/// 4K writes to chosen blocks, for measurements that must know exactly what changed.
public final class Scatter {
    private static final int DEPTH = 32;

    private Scatter() {}

    public static void write(String uri, LongStream blocks) {
        ByteBuffer data = Load.randomData(Fio.BLOCK_BYTES);
        NbdClient.streamTo(
                uri, blocks.mapToObj(block -> Request.write(block * Fio.BLOCK_BYTES, data)), DEPTH, () -> {});
    }

    /// `count` different blocks among the first `sizeBytes`.
    public static LongStream randomBlocks(long seed, long sizeBytes, long count) {
        return new Random(seed).longs(0, sizeBytes / Fio.BLOCK_BYTES).distinct().limit(count);
    }
}
