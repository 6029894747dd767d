package io.keelson.engine.store.format;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Optional;

/// A value in two slots, written one after the other. A power cut can tear only one, and rot in either never brings
/// back an older value, as it would if the slots took turns.
public record MirroredFile(Disk disk, List<String> slots) {
    private static final int RESERVED_BYTES = 16 << 10;

    public void create(ByteBuf content) throws IOException {
        for (String slot : slots) {
            try (DiskFile file = disk.create(slot)) {
                file.allocate(RESERVED_BYTES);
            }
        }
        write(content);
    }

    public void write(ByteBuf content) throws IOException {
        for (String slot : slots) {
            SealedFile.write(disk, slot, content);
        }
    }

    /// The first slot is written first, so it is never the older one.
    public ByteBuf read() throws IOException {
        Optional<ByteBuf> content = SealedFile.readIfReadable(disk, slots.getFirst());
        if (content.isEmpty()) {
            content = SealedFile.read(disk, slots.getLast());
        }
        if (content.isEmpty()) {
            // An error here is the disk's, which may pass, and no proof of damage.
            content = SealedFile.read(disk, slots.getFirst());
        }
        return content.orElseThrow(() -> StoreException.damaged("both copies of "
                + disk.describe(slots.getFirst().replaceFirst("[.]0$", "")) + " are missing or damaged"));
    }

    /// As [#read], for a caller that goes on to write. After a failed sync the cache shows bytes that the disk lacks,
    /// and after a kill some that are not durable yet.
    public ByteBuf readFromDisk() throws IOException {
        for (String slot : slots) {
            try (DiskFile file = disk.open(slot)) {
                file.dropCache();
            } catch (NoSuchFileException _) {
                // The other may do.
            }
        }
        return read();
    }

    /// Puts `content` in each slot that the disk does not have it in, and returns whether there was one. A slot that is
    /// right is never written: it may be the only one, and a power cut could garble it.
    public boolean repair(ByteBuf content) throws IOException {
        List<String> stale = slots.stream()
                .filter(slot -> !SealedFile.isOnDisk(disk, slot, content))
                .toList();
        for (String slot : stale) {
            replace(slot, content);
        }
        return !stale.isEmpty();
    }

    /// Writes whole pages, since a write to part of one would have to read a bad sector first.
    private void replace(String slot, ByteBuf content) throws IOException {
        ByteBuffer sealed = SealedFile.sealed(content);
        var pages = ByteBuffer.allocate(Math.ceilDiv(sealed.remaining(), PAGE_BYTES) * PAGE_BYTES)
                .put(sealed);
        try (DiskFile file = disk.create(slot)) {
            file.write(0, pages.clear());
            file.sync();
        }
        disk.syncDirectory(slot.substring(0, slot.lastIndexOf('/')));
    }
}
