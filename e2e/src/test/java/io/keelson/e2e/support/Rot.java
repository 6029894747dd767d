package io.keelson.e2e.support;

import io.keelson.devtools.cluster.Volume.Replica;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.stream.IntStream;

/// Changes a store's bytes behind its agent's back.
public final class Rot {
    public static final int BLOCK = 4096;

    private Rot() {}

    /// Finds one block of a volume's content in a replica's data file, and spoils it.
    public static void spoilBlock(Replica replica, byte[] content, int block) throws IOException {
        Path file = ClusterTest.storeOf(replica).resolve("data");
        byte[] stored = Files.readAllBytes(file);
        int offset = IntStream.iterate(0, at -> at < stored.length, at -> at + BLOCK)
                .filter(at -> Arrays.equals(stored, at, at + BLOCK, content, block * BLOCK, (block + 1) * BLOCK))
                .findFirst()
                .orElseThrow();
        try (var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.write(ByteBuffer.wrap(new byte[] {(byte) ~stored[offset + 100]}), offset + 100);
        }
    }
}
