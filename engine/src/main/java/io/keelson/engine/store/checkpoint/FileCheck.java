package io.keelson.engine.store.checkpoint;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.extent.MapFile;
import io.keelson.engine.store.format.SealedFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/// Verifies, on the disk itself, the files that an open store reads only when it next opens. Every method blocks.
public record FileCheck(Disk disk) {
    private static final int PAGES_PER_READ = 256;

    /// Whether a [SealedFile] has `content`.
    public boolean holds(String path, ByteBuf content) {
        ByteBuffer expected = SealedFile.sealed(content);
        return read(path, 0, expected.remaining()).filter(expected::equals).isPresent();
    }

    /// Whether a [MapFile] has every page that a checkpoint names.
    public boolean holds(String path, Checkpoint checkpoint) {
        var pages = new TreeSet<>(Comparator.comparingInt(MapFile.PageAddress::location));
        pages.addAll(checkpoint.pages());
        for (Checkpoint.StoredSnapshot snapshot : checkpoint.catalog().snapshots()) {
            for (MapFile.PageAddress list : snapshot.lists()) {
                Optional<ByteBuffer> page = read(path, (long) list.location() * PAGE_BYTES, PAGE_BYTES)
                        .filter(bytes -> Blocks.checksum(bytes.duplicate()) == list.checksum());
                if (page.isEmpty()) {
                    return false;
                }
                pages.addAll(Encoding.readList(Unpooled.wrappedBuffer(page.get()), MapFile.PageAddress::read));
            }
        }
        return pages.stream()
                .collect(Collectors.groupingBy(
                        page -> page.location() / PAGES_PER_READ, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .allMatch(neighbours -> holdsAll(path, neighbours));
    }

    private boolean holdsAll(String path, List<MapFile.PageAddress> pages) {
        int first = pages.getFirst().location();
        return read(path, (long) first * PAGE_BYTES, (pages.getLast().location() + 1 - first) * PAGE_BYTES)
                .filter(bytes -> pages.stream()
                        .allMatch(page ->
                                Blocks.checksum(bytes.slice((page.location() - first) * PAGE_BYTES, PAGE_BYTES))
                                        == page.checksum()))
                .isPresent();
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
