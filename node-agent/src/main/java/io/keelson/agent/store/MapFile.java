package io.keelson.agent.store;

import io.keelson.agent.host.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/// The chunk map on disk. A changed page goes to a free place, so the last checkpoint's pages stay whole.
record MapFile(StoreDirectory directory) {
    private static final int SLOTS_BYTES = ChunkMap.PAGE_CHUNKS * Integer.BYTES;

    record PageAddress(int index, int location, int checksum) {}

    void load(List<PageAddress> addresses, ChunkMap map) throws IOException {
        try (DiskFile file = directory.disk().open(directory.map())) {
            var bytes = ByteBuffer.allocate(DiskFile.PAGE_BYTES);
            for (PageAddress address : addresses) {
                file.read((long) address.location * DiskFile.PAGE_BYTES, bytes.clear());
                if (Blocks.checksum(bytes.clear()) != address.checksum) {
                    throw StoreException.damaged("page " + address.index + " of the chunk map fails its checksum");
                }
                var page = new ChunkMap.Page(new int[ChunkMap.PAGE_CHUNKS], new long[ChunkMap.PAGE_CHUNKS]);
                bytes.clear().asIntBuffer().get(page.slots);
                bytes.position(SLOTS_BYTES).asLongBuffer().get(page.present);
                map.load(address.index, page);
            }
        }
    }

    /// Writes and syncs the `changed` pages, and returns the addresses of the whole map.
    List<PageAddress> store(List<PageAddress> previous, Map<Integer, ChunkMap.Page> changed) throws IOException {
        if (changed.isEmpty()) {
            return previous;
        }
        var occupied = new BitSet();
        previous.forEach(address -> occupied.set(address.location));
        var addresses = new ArrayList<>(previous);
        addresses.removeIf(address -> changed.containsKey(address.index));
        try (DiskFile file = directory.disk().open(directory.map())) {
            int location = -1;
            for (var page : changed.entrySet()) {
                if (!page.getValue().isEmpty()) {
                    location = occupied.nextClearBit(location + 1);
                    addresses.add(new PageAddress(page.getKey(), location, write(file, location, page.getValue())));
                }
            }
            file.sync();
        }
        return addresses;
    }

    private static int write(DiskFile file, int location, ChunkMap.Page page) throws IOException {
        var bytes = ByteBuffer.allocate(DiskFile.PAGE_BYTES);
        bytes.asIntBuffer().put(page.slots);
        bytes.position(SLOTS_BYTES).asLongBuffer().put(page.present);
        file.write((long) location * DiskFile.PAGE_BYTES, bytes.clear());
        return Blocks.checksum(bytes.clear());
    }
}
