package io.keelson.engine.store.extent;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.host.Disk;
import io.keelson.engine.store.format.SealedFile;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/// Verifies a [MapFile] on the disk itself, since an open store reads it only when it next opens.
public record MapFileCheck(Disk disk, String path) {
    private static final int PAGES_PER_READ = 256;

    /// Whether it has every page that a checkpoint names. It blocks.
    public boolean holds(List<PageAddress> livePages, SnapshotCatalog catalog) {
        var pages = new TreeSet<>(Comparator.comparingInt(PageAddress::location));
        pages.addAll(livePages);
        for (SnapshotCatalog.Entry snapshot : catalog.snapshots()) {
            for (PageAddress list : snapshot.lists()) {
                Optional<ByteBuffer> page = SealedFile.readUncached(
                                disk, path, (long) list.location() * PAGE_BYTES, PAGE_BYTES)
                        .filter(bytes -> Blocks.checksum(bytes.duplicate()) == list.checksum());
                if (page.isEmpty()) {
                    return false;
                }
                pages.addAll(Encoding.readList(Unpooled.wrappedBuffer(page.get()), PageAddress::read));
            }
        }
        return pages.stream()
                .collect(Collectors.groupingBy(
                        page -> page.location() / PAGES_PER_READ, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .allMatch(this::holdsAll);
    }

    private boolean holdsAll(List<PageAddress> pages) {
        int first = pages.getFirst().location();
        return SealedFile.readUncached(
                        disk, path, (long) first * PAGE_BYTES, (pages.getLast().location() + 1 - first) * PAGE_BYTES)
                .filter(bytes -> pages.stream()
                        .allMatch(page ->
                                Blocks.checksum(bytes.slice((page.location() - first) * PAGE_BYTES, PAGE_BYTES))
                                        == page.checksum()))
                .isPresent();
    }
}
