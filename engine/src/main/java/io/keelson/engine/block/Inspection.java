package io.keelson.engine.block;

import java.util.List;
import java.util.Optional;

/// The chunks that hold data, from where an inspection began up to `endChunk`.
///
/// @param readBytes how much of it had to be read from the disk
public record Inspection(long endChunk, long readBytes, List<ChunkCopy> chunks) {
    public Optional<ChunkCopy> chunk(long index) {
        return chunks.stream().filter(chunk -> chunk.index() == index).findFirst();
    }
}
