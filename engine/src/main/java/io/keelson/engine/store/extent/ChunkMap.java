package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Encoding;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// A sparse, paged, copy-on-write map from each chunk to its slot and to the blocks of it that hold data.
///
/// A block that is not marked present reads as zeros, so a slot's earlier content never shows.
public final class ChunkMap {
    public static final int PAGE_CHUNKS = 256;

    private final Slots slots;
    private @Nullable Page[] pages = new Page[0];
    private BitSet dirtyPages = new BitSet();
    private int releasedPages;
    private int holders = 1;
    private LongConsumer leavingSlot = _ -> {};

    /// Never changed while it has several owners, so a frozen copy may be read from any thread.
    static final class Page {
        public final int[] slots;
        public long[] present;
        private int owners = 1;
        /// An overwrite changes no mask, so copies share the masks until one does.
        private boolean sharesPresent;

        private MapFile.@Nullable Image image;

        /// How many blocks are present, or -1 until that is next asked for.
        private int blocks = -1;

        Page(int[] slots, long[] present) {
            this.slots = slots;
            this.present = present;
        }

        Page copy() {
            var copy = new Page(slots.clone(), present);
            copy.sharePresentWith(this);
            return copy;
        }

        void sharePresentWith(Page other) {
            present = other.present;
            sharesPresent = true;
            other.sharesPresent = true;
        }

        /// What stands for the page on disk. It is the same for every map that has the page, until that changes.
        public MapFile.Image image() {
            if (image == null) {
                image = new MapFile.Image(copy());
            }
            return image;
        }

        void loadedFrom(MapFile.Image stored) {
            image = stored;
        }

        private void set(int entry, int slot, long mask) {
            if (present[entry] != mask) {
                present = sharesPresent ? present.clone() : present;
                sharesPresent = false;
                present[entry] = mask;
                blocks = -1;
            }
            slots[entry] = slot;
            image = null;
        }

        private int blocks() {
            if (blocks < 0) {
                blocks = (int) Arrays.stream(present).map(Long::bitCount).sum();
            }
            return blocks;
        }

        public boolean isEmpty() {
            return Arrays.stream(present).allMatch(mask -> mask == 0);
        }

        boolean isConsistent() {
            return IntStream.range(0, PAGE_CHUNKS)
                    .allMatch(index -> (slots[index] == Slots.NONE) == (present[index] == 0));
        }

        void forEachSlot(IntConsumer action) {
            Arrays.stream(slots).filter(slot -> slot != Slots.NONE).forEach(action);
        }
    }

    ChunkMap(Slots slots) {
        this.slots = slots;
    }

    public int slot(long chunk) {
        Page page = page(pageIndex(chunk));
        return page == null ? Slots.NONE : page.slots[entry(chunk)];
    }

    public long present(long chunk) {
        Page page = page(pageIndex(chunk));
        return page == null ? 0 : page.present[entry(chunk)];
    }

    /// The first chunk with data from `chunk` up to `end`, or else `end`.
    public long nextMapped(long chunk, long end) {
        long limit = Math.min(end, endChunk());
        while (chunk < limit && present(chunk) == 0) {
            chunk = page(pageIndex(chunk)) == null ? (pageIndex(chunk) + 1L) * PAGE_CHUNKS : chunk + 1;
        }
        return chunk < limit ? chunk : end;
    }

    /// No chunk from this one on has data.
    public long endChunk() {
        return (long) pages.length * PAGE_CHUNKS;
    }

    /// Whether anything else refers to the slot of a chunk that has one.
    boolean shared(long chunk) {
        return requireNonNull(page(pageIndex(chunk))).owners > 1 || slots.shared(slot(chunk));
    }

    /// Takes a reference of its own to `slot`. With no block present the chunk loses its slot.
    public void set(long chunk, int slot, long present) {
        int kept = present == 0 ? Slots.NONE : slot;
        int previous = slot(chunk);
        if (kept == previous && present == present(chunk)) {
            return;
        }
        if (kept != previous && previous != Slots.NONE) {
            leavingSlot.accept(chunk);
        }
        own(pageIndex(chunk)).set(entry(chunk), kept, present);
        if (kept != Slots.NONE) {
            slots.retain(kept);
        }
        if (previous != Slots.NONE) {
            slots.release(previous);
        }
        dirtyPages.set(pageIndex(chunk));
    }

    /// `listener` hears of each chunk just before it loses its slot.
    void onLeavingSlot(LongConsumer listener) {
        leavingSlot = listener;
    }

    /// Visits the chunks whose slot or blocks differ in `other`. Shared pages cost nothing.
    void forEachDifference(ChunkMap other, LongConsumer action) {
        for (int index = 0; index < Math.max(pages.length, other.pages.length); index++) {
            if (!Objects.equals(page(index), other.page(index))) {
                for (long chunk = (long) index * PAGE_CHUNKS; pageIndex(chunk) == index; chunk++) {
                    if (slot(chunk) != other.slot(chunk) || present(chunk) != other.present(chunk)) {
                        action.accept(chunk);
                    }
                }
            }
        }
    }

    public long dataBytes() {
        return Arrays.stream(pages)
                .filter(Objects::nonNull)
                .mapToLong(page -> (long) page.blocks() * BLOCK_BYTES)
                .sum();
    }

    /// One past the last block that holds data.
    public long endBlock(int chunkBlocks) {
        long chunk = endChunk() - 1;
        while (chunk >= 0 && present(chunk) == 0) {
            chunk = page(pageIndex(chunk)) == null ? (long) pageIndex(chunk) * PAGE_CHUNKS - 1 : chunk - 1;
        }
        return chunk < 0 ? 0 : chunk * chunkBlocks + Long.SIZE - Long.numberOfLeadingZeros(present(chunk));
    }

    /// A copy that shares every page, until it is released.
    public ChunkMap freeze() {
        var frozen = new ChunkMap(slots);
        frozen.pages = pages.clone();
        forEachPage((page, _) -> page.owners++);
        return frozen;
    }

    /// Keeps a frozen copy until one more [#release].
    public ChunkMap retain() {
        holders++;
        return this;
    }

    public void release() {
        if (--holders == 0) {
            releaseBelow(endChunk());
        }
    }

    /// Lets a frozen copy with one holder go of its pages that lie wholly before `chunk`.
    public void releaseBelow(long chunk) {
        for (int end = Math.min(pageIndex(chunk), pages.length); releasedPages < end; releasedPages++) {
            drop(releasedPages);
        }
    }

    /// Takes a page that no map has.
    public void load(int index, Page page) {
        Encoding.require(page.isConsistent(), "a chunk has blocks and no slot, or a slot and no blocks");
        put(index, page);
        page.forEachSlot(slots::retain);
    }

    /// Takes a page that another map has too.
    void share(int index, Page page) {
        put(index, page);
        page.owners++;
    }

    public int dirtyPageCount() {
        return dirtyPages.cardinality();
    }

    /// Makes every page count as changed, and as never stored.
    void forgetImages() {
        forEachPage((page, index) -> {
            page.image = null;
            dirtyPages.set(index);
        });
    }

    /// The images of all pages, by index.
    public Map<Integer, MapFile.Image> images() {
        var images = new LinkedHashMap<Integer, MapFile.Image>();
        forEachPage((page, index) -> images.put(index, page.image()));
        return images;
    }

    /// The images of the pages that changed since the last call. Those that became empty are dropped from the map.
    Map<Integer, MapFile.Image> takeDirtyPages() {
        var images = new LinkedHashMap<Integer, MapFile.Image>();
        dirtyPages.stream().forEach(index -> {
            Page page = requireNonNull(pages[index]);
            images.put(index, page.image());
            if (page.isEmpty()) {
                drop(index);
            }
        });
        dirtyPages = new BitSet();
        return images;
    }

    private void forEachPage(ObjIntConsumer<Page> action) {
        for (int index = 0; index < pages.length; index++) {
            Page page = pages[index];
            if (page != null) {
                action.accept(page, index);
            }
        }
    }

    private void put(int index, Page page) {
        if (index >= pages.length) {
            Encoding.require(index < Blocks.END / PAGE_CHUNKS, "a page lies outside any volume");
            pages = Arrays.copyOf(pages, index + index / 4 + 1);
        }
        pages[index] = page;
    }

    private Page own(int index) {
        Page page = page(index);
        if (page != null && page.owners == 1) {
            return page;
        }
        Page own = page == null ? emptyPage() : page.copy();
        if (page != null) {
            page.owners--;
        }
        load(index, own);
        return own;
    }

    private void drop(int index) {
        Page page = pages[index];
        if (page != null && --page.owners == 0) {
            page.forEachSlot(slots::release);
        }
        pages[index] = null;
    }

    private static Page emptyPage() {
        var page = new Page(new int[PAGE_CHUNKS], new long[PAGE_CHUNKS]);
        Arrays.fill(page.slots, Slots.NONE);
        return page;
    }

    private @Nullable Page page(int index) {
        return index < pages.length ? pages[index] : null;
    }

    private static int pageIndex(long chunk) {
        return (int) (chunk / PAGE_CHUNKS);
    }

    private static int entry(long chunk) {
        return (int) (chunk % PAGE_CHUNKS);
    }
}
