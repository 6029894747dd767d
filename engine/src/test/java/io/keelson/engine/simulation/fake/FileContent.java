package io.keelson.engine.simulation.fake;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.netty.util.collection.LongObjectHashMap;
import io.netty.util.collection.LongObjectMap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;

/// The bytes of a sparse file, both as the page cache shows them and as the platter holds them.
final class FileContent implements Inode {
    private static final int SECTOR_BYTES = 512;
    /// Page images never change, so these two are shared. Only a hole takes no space.
    private static final byte[] HOLE = new byte[PAGE_BYTES];

    private static final byte[] ALLOCATED = new byte[PAGE_BYTES];

    private final LongObjectMap<byte[]> pages = new LongObjectHashMap<>();
    /// For each dirty page: its durable image, then every image that it has had since.
    private final NavigableMap<Long, List<byte[]>> unsynced = new TreeMap<>();
    /// What the platter has of each page whose write-back failed. Linux calls such a page clean: it can be read, and no
    /// later sync stores it.
    private final NavigableMap<Long, byte[]> abandoned = new TreeMap<>();
    /// The durable size, then every size since.
    private final List<Long> sizes = new ArrayList<>(List.of(0L));

    private final Set<Long> unreadable = new HashSet<>();
    private int failedSyncs;

    FileContent copy() {
        var copy = new FileContent();
        copy.pages.putAll(pages);
        copy.settleSize(size());
        return copy;
    }

    void breakPage(long offset) {
        unreadable.add(offset / PAGE_BYTES);
    }

    boolean isReadable(long offset, int length) {
        return unreadable.isEmpty()
                || unreadable.stream()
                        .noneMatch(page -> page >= offset / PAGE_BYTES && page * PAGE_BYTES < offset + length);
    }

    long size() {
        return sizes.getLast();
    }

    long usedBytes() {
        return (long) pages.size() * PAGE_BYTES;
    }

    /// The space that writing a range would take.
    long missingBytes(long offset, long length) {
        return PAGE_BYTES
                * LongStream.range(offset / PAGE_BYTES, Math.ceilDiv(offset + length, PAGE_BYTES))
                        .filter(index -> !pages.containsKey(index))
                        .count();
    }

    void read(long offset, ByteBuffer target) {
        read(offset, target, this::page);
    }

    void readUncached(long offset, ByteBuffer target) {
        read(offset, target, index -> abandoned.getOrDefault(index, page(index)));
    }

    private static void read(long offset, ByteBuffer target, LongFunction<byte[]> images) {
        for (long at = offset; target.hasRemaining(); ) {
            int within = (int) (at % PAGE_BYTES);
            int length = Math.min(target.remaining(), PAGE_BYTES - within);
            target.put(images.apply(at / PAGE_BYTES), within, length);
            at += length;
        }
    }

    void write(long offset, ByteBuffer source) {
        long at = offset;
        while (source.hasRemaining()) {
            int within = (int) (at % PAGE_BYTES);
            int length = Math.min(source.remaining(), PAGE_BYTES - within);
            byte[] image = length == PAGE_BYTES
                    ? new byte[PAGE_BYTES]
                    : page(at / PAGE_BYTES).clone();
            source.get(image, within, length);
            if (staysUnwritten(at / PAGE_BYTES)) {
                set(at / PAGE_BYTES, image);
            } else {
                change(at / PAGE_BYTES, image);
            }
            at += length;
        }
        growTo(at);
    }

    /// ext4 leaves an extent unwritten if its first write-back fails, while the cached page believes it converted.
    private boolean staysUnwritten(long index) {
        return abandoned.containsKey(index) && !isData(abandoned.get(index));
    }

    void allocate(long length) {
        for (long index = 0; index * PAGE_BYTES < length; index++) {
            if (!pages.containsKey(index)) {
                change(index, ALLOCATED);
            }
        }
        growTo(length);
    }

    void punch(long offset, long length) {
        long end = Math.min(offset + length, Math.ceilDiv(size(), PAGE_BYTES) * PAGE_BYTES);
        for (long at = offset; at < end; ) {
            int within = (int) (at % PAGE_BYTES);
            int part = (int) Math.min(end - at, PAGE_BYTES - within);
            if (pages.containsKey(at / PAGE_BYTES)) {
                change(at / PAGE_BYTES, part == PAGE_BYTES ? HOLE : zeroed(page(at / PAGE_BYTES), within, part));
            }
            at += part;
        }
    }

    private static byte[] zeroed(byte[] page, int from, int length) {
        byte[] image = page.clone();
        Arrays.fill(image, from, from + length, (byte) 0);
        return image;
    }

    void truncate(long length) {
        punch(length, size() + PAGE_BYTES);
        sizes.add(length);
    }

    void sync() {
        unsynced.clear();
        settleSize(size());
    }

    /// Makes whole pages durable, with as much of the size as is needed to read them.
    void sync(long offset, long length) {
        syncPages(offset, length);
        long needed = Math.min(size(), offset + length);
        sizes.replaceAll(size -> Math.max(size, needed));
    }

    /// Leaves the size as it is, as a direct, synced write did on ext4 from Linux 5.5 to 6.6.
    void syncPages(long offset, long length) {
        range(unsynced, offset, length).clear();
    }

    void failSync(RandomGenerator random) {
        failedSyncs++;
        abandon(unsynced, random);
    }

    /// Linux tells each descriptor that is open of a failed write-back, once.
    int failedSyncs() {
        return failedSyncs;
    }

    /// A failed direct write leaves any part of its pages, and nothing in the cache.
    void failDirectWrite(long offset, long length, RandomGenerator random) {
        abandon(range(unsynced, offset, length), random);
        evictAbandoned(offset, length);
    }

    private void abandon(Map<Long, List<byte[]>> dirty, RandomGenerator random) {
        dirty.forEach((index, images) -> {
            if (isData(images.getLast())) {
                abandoned.put(index, random.nextBoolean() ? images.getFirst() : torn(images, random));
            }
        });
        dirty.keySet().removeIf(abandoned::containsKey);
    }

    void evictAbandoned(long offset, long length) {
        Map<Long, byte[]> evicted = range(abandoned, offset, length);
        evicted.forEach(this::set);
        evicted.clear();
    }

    private static <V> Map<Long, V> range(NavigableMap<Long, V> byPage, long offset, long length) {
        return byPage.subMap(offset / PAGE_BYTES, (offset + length) / PAGE_BYTES);
    }

    /// Decides what is left of the unsynced changes: none, all, any image of each page, or any of each sector.
    void loseUnsynced(RandomGenerator random) {
        evictAbandoned(0, Long.MAX_VALUE);
        int manner = random.nextInt(5);
        unsynced.forEach((index, images) -> set(
                index,
                switch (manner) {
                    case 0 -> images.getFirst();
                    case 1 -> images.getLast();
                    case 2 -> images.get(random.nextInt(images.size()));
                    case 3 -> random.nextInt(4) == 0 ? torn(images, random) : images.getLast();
                    default -> torn(images, random);
                }));
        long size = sizes.get(random.nextInt(sizes.size()));
        settleSize(Collections.max(sizes));
        truncate(size);
        sync();
    }

    /// A drive that loses power in a write may also leave noise or zeros: in a sector of 512 bytes, or of 4096.
    private static byte[] torn(List<byte[]> images, RandomGenerator random) {
        byte[] image = new byte[PAGE_BYTES];
        for (int at = 0; at < PAGE_BYTES; at += SECTOR_BYTES) {
            System.arraycopy(images.get(random.nextInt(images.size())), at, image, at, SECTOR_BYTES);
        }
        if (images.stream().skip(1).anyMatch(FileContent::isData) && random.nextInt(3) == 0) {
            var garbled = new byte[random.nextBoolean() ? SECTOR_BYTES : PAGE_BYTES];
            if (random.nextBoolean()) {
                random.nextBytes(garbled);
            }
            int at = random.nextInt(PAGE_BYTES / garbled.length) * garbled.length;
            System.arraycopy(garbled, 0, image, at, garbled.length);
        }
        return image;
    }

    @SuppressWarnings("ReferenceEquality") // These two differ from a page of zeros by identity alone.
    private static boolean isData(byte[] image) {
        return image != HOLE && image != ALLOCATED;
    }

    private void growTo(long length) {
        if (length > size()) {
            sizes.add(length);
        }
    }

    private void settleSize(long size) {
        sizes.clear();
        sizes.add(size);
    }

    private byte[] page(long index) {
        byte[] image = pages.get(index);
        return image == null ? HOLE : image;
    }

    private void change(long index, byte[] image) {
        unreadable.remove(index);
        unsynced.computeIfAbsent(index, _ -> new ArrayList<>(List.of(abandoned.getOrDefault(index, page(index)))))
                .add(image);
        abandoned.remove(index);
        set(index, image);
    }

    @SuppressWarnings("ReferenceEquality") // A hole and a page of zeros differ by identity alone.
    private void set(long index, byte[] image) {
        if (image == HOLE) {
            pages.remove(index);
        } else {
            pages.put(index, image);
        }
    }
}
