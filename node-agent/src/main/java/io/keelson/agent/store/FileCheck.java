package io.keelson.agent.store;

import static io.keelson.agent.host.DiskFile.PAGE_BYTES;

import io.keelson.agent.host.Disk;
import io.keelson.agent.host.DiskFile;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/// Verifies, on the disk itself, the files that an open store reads only when it next opens. Every method blocks.
record FileCheck(Disk disk) {
    /// Whether a [SealedFile] has `content`.
    boolean holds(String path, ByteBuf content) {
        ByteBuffer expected = SealedFile.sealed(content);
        return read(path, 0, expected.remaining()).filter(expected::equals).isPresent();
    }

    private Optional<ByteBuffer> read(String path, long offset, int length) {
        var bytes = ByteBuffer.allocate(Math.ceilDiv(length, PAGE_BYTES) * PAGE_BYTES);
        try (DiskFile file = disk.open(path)) {
            file.readUncached(offset, bytes);
            return Optional.of(bytes.slice(0, length));
        } catch (IOException _) {
            return Optional.empty();
        }
    }
}
