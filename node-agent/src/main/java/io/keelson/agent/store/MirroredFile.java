package io.keelson.agent.store;

import io.keelson.agent.host.Disk;
import io.keelson.agent.host.DiskFile;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/// A value in two slots, written one after the other. A power cut can tear only one, and rot in either never brings
/// back an older value, as it would if the slots took turns.
record MirroredFile(Disk disk, String path) {
    private static final int RESERVED_BYTES = 16 << 10;

    void create(ByteBuf content) throws IOException {
        for (String slot : slots()) {
            try (DiskFile file = disk.create(slot)) {
                file.allocate(RESERVED_BYTES);
            }
        }
        write(content);
    }

    void write(ByteBuf content) throws IOException {
        for (String slot : slots()) {
            SealedFile.write(disk, slot, content);
        }
    }

    /// The first slot is written first, so it is never the older one.
    ByteBuf read() throws IOException {
        for (String slot : slots()) {
            Optional<ByteBuf> content = SealedFile.read(disk, slot);
            if (content.isPresent()) {
                return content.get();
            }
        }
        throw StoreException.damaged("both copies of " + disk.describe(path) + " are missing or damaged");
    }

    /// Makes `content`, which [#read] gave, durable in both slots, so that the next write has one to fall back on.
    /// A slot that reads right is written too: after a failed sync the cache shows bytes that no later sync stores.
    void repair(ByteBuf content) throws IOException {
        var stale = new ArrayList<String>();
        for (String slot : slots()) {
            if (SealedFile.read(disk, slot).filter(content::equals).isEmpty()) {
                stale.add(slot);
            } else {
                SealedFile.write(disk, slot, content);
            }
        }
        for (String slot : stale) {
            SealedFile.write(disk, slot, content);
        }
    }

    private List<String> slots() {
        return List.of(path + ".0", path + ".1");
    }
}
