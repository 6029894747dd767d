package io.keelson.engine.store.extent;

import static java.util.Objects.requireNonNull;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreException;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/// The chunk maps on disk. A changed page goes to a free place, so the last checkpoint's pages stay whole.
///
/// A page that several maps share is stored once. The addresses of a snapshot's pages are in the file too, written
/// once, so a checkpoint only says where those lists are. One checkpoint uses this at a time.
public final class MapFile {
    private static final int SLOTS_BYTES = ChunkMap.PAGE_CHUNKS * Integer.BYTES;
    private static final int ADDRESSES_PER_PAGE = (DiskFile.PAGE_BYTES - Integer.BYTES) / (3 * Integer.BYTES);

    /// The snapshots of the last checkpoint, and the places that they take up together.
    private Map<Snapshots.View, Stored> stored = Map.of();

    private RoaringBitmap snapshotLocations = new RoaringBitmap();

    /// One state of a page: first its content, and once that is written its address. An empty page gets none.
    public static final class Image {
        private ChunkMap.@Nullable Page content;
        private @Nullable PageAddress address;

        Image(ChunkMap.Page content) {
            this.content = content;
        }

        private Image(PageAddress address) {
            this.address = address;
        }
    }

    /// What a checkpoint has to store, as it stood between two batches.
    ///
    /// @param changed the live map's pages that the last checkpoint lacks
    /// @param added all pages of each snapshot that it lacks
    public record Capture(
            Map<Integer, Image> changed,
            long lastSnapshot,
            List<Snapshots.View> views,
            Map<Snapshots.View, Map<Integer, Image>> added) {}

    /// Where the maps are.
    public record Roots(List<PageAddress> pages, SnapshotCatalog catalog) {}

    private record Stored(List<PageAddress> lists, RoaringBitmap locations) {}

    public void load(StoreDirectory directory, Roots roots, Extent extent) throws IOException {
        try (DiskFile file = directory.disk().open(directory.map())) {
            var reader = new Reader(file);
            var maps = new LinkedHashMap<Snapshot, ChunkMap>();
            var found = new ArrayList<Stored>();
            for (SnapshotCatalog.Entry entry : roots.catalog.snapshots()) {
                List<PageAddress> pages = reader.readLists(entry.lists());
                var map = new ChunkMap(extent.slots);
                reader.load(pages, map);
                maps.put(entry.snapshot(), map);
                found.add(stored(entry.lists(), pages));
            }
            reader.load(roots.pages, extent.map);
            extent.snapshots.load(roots.catalog.lastNumber(), maps);
            remember(extent.snapshots.views(), found);
        }
    }

    /// Makes the next checkpoint write every page anew, after rot in the file. It runs on the loop, between
    /// checkpoints.
    public void forgetStored(Extent extent) {
        stored = Map.of();
        extent.snapshots.maps().forEach(ChunkMap::forgetImages);
        extent.map.forgetImages();
    }

    /// Runs on the loop.
    public Capture capture(Extent extent) {
        List<Snapshots.View> views = extent.snapshots.views();
        Map<Snapshots.View, Map<Integer, Image>> added = views.stream()
                .filter(view -> !stored.containsKey(view))
                .collect(Collectors.toMap(view -> view, view -> view.map.images()));
        return new Capture(extent.map.takeDirtyPages(), extent.snapshots.lastNumber(), views, added);
    }

    /// Writes and syncs what is new, clear of all that the last checkpoint names.
    ///
    /// @param previous the live map's pages in that checkpoint
    public Roots store(StoreDirectory directory, List<PageAddress> previous, Capture capture) throws IOException {
        var pages = new ArrayList<>(previous);
        var kept = new ArrayList<Stored>();
        if (capture.changed.isEmpty() && capture.added.isEmpty()) {
            capture.views.forEach(view -> kept.add(requireNonNull(stored.get(view))));
        } else {
            try (DiskFile file = directory.disk().open(directory.map())) {
                var writer = new Writer(file, RoaringBitmap.or(snapshotLocations, locations(previous)));
                pages.removeIf(address -> capture.changed.containsKey(address.index()));
                pages.addAll(writer.write(capture.changed));
                for (Snapshots.View view : capture.views) {
                    Map<Integer, Image> images = capture.added.get(view);
                    kept.add(images == null ? requireNonNull(stored.get(view)) : writer.writeSnapshot(images));
                }
                file.sync();
            }
        }
        if (!capture.added.isEmpty() || kept.size() != stored.size()) {
            remember(capture.views, kept);
        }
        List<SnapshotCatalog.Entry> snapshots = IntStream.range(0, kept.size())
                .mapToObj(index -> new SnapshotCatalog.Entry(capture.views.get(index).snapshot, kept.get(index).lists))
                .toList();
        return new Roots(pages, new SnapshotCatalog(capture.lastSnapshot, snapshots));
    }

    private void remember(List<Snapshots.View> views, List<Stored> places) {
        stored = IntStream.range(0, views.size()).boxed().collect(Collectors.toMap(views::get, places::get));
        snapshotLocations =
                RoaringBitmap.or(places.stream().map(Stored::locations).iterator());
    }

    private static Stored stored(List<PageAddress> lists, List<PageAddress> pages) {
        RoaringBitmap locations = RoaringBitmap.or(locations(lists), locations(pages));
        locations.runOptimize();
        return new Stored(lists, locations);
    }

    private static RoaringBitmap locations(List<PageAddress> addresses) {
        var locations = new RoaringBitmap();
        addresses.forEach(address -> locations.add(address.location()));
        return locations;
    }

    /// Reads maps oldest first, so that each shares with the one before it what it did before the restart.
    private static final class Reader {
        private final DiskFile file;
        private final Map<Integer, Loaded> latestByIndex = new HashMap<>();

        private record Loaded(PageAddress address, ChunkMap.Page page) {}

        Reader(DiskFile file) {
            this.file = file;
        }

        List<PageAddress> readLists(List<PageAddress> lists) throws IOException {
            var pages = new ArrayList<PageAddress>();
            for (PageAddress list : lists) {
                pages.addAll(Encoding.readList(Unpooled.wrappedBuffer(read(list)), PageAddress::read));
            }
            return pages;
        }

        void load(List<PageAddress> addresses, ChunkMap map) throws IOException {
            for (PageAddress address : addresses) {
                Loaded latest = latestByIndex.get(address.index());
                if (latest != null && latest.address.equals(address)) {
                    map.share(address.index(), latest.page);
                    continue;
                }
                ChunkMap.Page page = readPage(address);
                if (latest != null && Arrays.equals(latest.page.present, page.present)) {
                    page.sharePresentWith(latest.page);
                }
                map.load(address.index(), page);
                latestByIndex.put(address.index(), new Loaded(address, page));
            }
        }

        private ChunkMap.Page readPage(PageAddress address) throws IOException {
            ByteBuffer bytes = read(address);
            var page = new ChunkMap.Page(new int[ChunkMap.PAGE_CHUNKS], new long[ChunkMap.PAGE_CHUNKS]);
            bytes.asIntBuffer().get(page.slots);
            bytes.position(SLOTS_BYTES).asLongBuffer().get(page.present);
            page.loadedFrom(new Image(address));
            return page;
        }

        private ByteBuffer read(PageAddress address) throws IOException {
            var bytes = ByteBuffer.allocate(DiskFile.PAGE_BYTES);
            file.read((long) address.location() * DiskFile.PAGE_BYTES, bytes);
            if (Blocks.checksum(bytes.clear()) != address.checksum()) {
                throw StoreException.damaged("page " + address.index() + " of the chunk map fails its checksum");
            }
            return bytes.clear();
        }
    }

    private static final class Writer {
        private final DiskFile file;
        private final RoaringBitmap occupied;
        private int location = -1;

        Writer(DiskFile file, RoaringBitmap occupied) {
            this.file = file;
            this.occupied = occupied;
        }

        /// Returns the addresses of the pages that are not empty.
        List<PageAddress> write(Map<Integer, Image> images) throws IOException {
            var addresses = new ArrayList<PageAddress>();
            for (var entry : images.entrySet()) {
                Image image = entry.getValue();
                if (image.content != null && !image.content.isEmpty()) {
                    var bytes = ByteBuffer.allocate(DiskFile.PAGE_BYTES);
                    bytes.asIntBuffer().put(image.content.slots);
                    bytes.position(SLOTS_BYTES).asLongBuffer().put(image.content.present);
                    image.address = write(entry.getKey(), bytes);
                }
                image.content = null;
                if (image.address != null) {
                    addresses.add(image.address);
                }
            }
            return addresses;
        }

        Stored writeSnapshot(Map<Integer, Image> images) throws IOException {
            List<PageAddress> pages = write(images);
            var lists = new ArrayList<PageAddress>();
            for (int first = 0; first < pages.size(); first += ADDRESSES_PER_PAGE) {
                var bytes = new byte[DiskFile.PAGE_BYTES];
                List<PageAddress> listed = pages.subList(first, Math.min(pages.size(), first + ADDRESSES_PER_PAGE));
                Encoding.writeList(Unpooled.wrappedBuffer(bytes).clear(), listed, PageAddress::write);
                lists.add(write(pages.get(first).index(), ByteBuffer.wrap(bytes)));
            }
            return stored(lists, pages);
        }

        private PageAddress write(int index, ByteBuffer bytes) throws IOException {
            do {
                location++;
            } while (occupied.contains(location));
            file.write((long) location * DiskFile.PAGE_BYTES, bytes.clear());
            return new PageAddress(index, location, Blocks.checksum(bytes.clear()));
        }
    }
}
