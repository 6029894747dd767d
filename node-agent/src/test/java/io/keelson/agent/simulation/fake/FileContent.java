package io.keelson.agent.simulation.fake;

import static io.keelson.agent.host.DiskFile.PAGE_BYTES;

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
    /// The same for pages whose sync failed. Linux calls them clean: they can be read, and no later sync stores them.
    private final NavigableMap<Long, List<byte[]>> abandoned = new TreeMap<>();
    /// The durable size, then every size since.
    private final List<Long> sizes = new ArrayList<>(List.of(0L));

    private final Set<Long> unreadable = new HashSet<>();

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
        for (long at = offset; target.hasRemaining(); ) {
            int within = (int) (at % PAGE_BYTES);
            int length = Math.min(target.remaining(), PAGE_BYTES - within);
            target.put(page(at / PAGE_BYTES), within, length);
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
            change(at / PAGE_BYTES, image);
            at += length;
        }
        growTo(at);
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
        unsynced.subMap(offset / PAGE_BYTES, (offset + length) / PAGE_BYTES).clear();
        sizes.replaceAll(size -> Math.max(size, offset + length));
    }

    void failSync() {
        abandoned.putAll(unsynced);
        unsynced.clear();
    }

    /// A failed direct write leaves any part of its pages, and nothing in the cache.
    void failSync(long offset, long length, RandomGenerator random) {
        evict(unsynced.subMap(offset / PAGE_BYTES, (offset + length) / PAGE_BYTES), random);
    }

    void evictAbandoned(RandomGenerator random) {
        evict(abandoned, random);
    }

    private void evict(Map<Long, List<byte[]>> lost, RandomGenerator random) {
        lost.forEach((index, images) -> set(index, random.nextBoolean() ? images.getFirst() : torn(images, random)));
        lost.clear();
    }

    /// Decides what is left of the unsynced changes: none, all, any image of each page, or any of each sector.
    void loseUnsynced(RandomGenerator random) {
        evictAbandoned(random);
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

    private static byte[] torn(List<byte[]> images, RandomGenerator random) {
        byte[] image = new byte[PAGE_BYTES];
        for (int at = 0; at < PAGE_BYTES; at += SECTOR_BYTES) {
            System.arraycopy(images.get(random.nextInt(images.size())), at, image, at, SECTOR_BYTES);
        }
        return image;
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
        unsynced.computeIfAbsent(
                        index,
                        _ -> abandoned.containsKey(index)
                                ? abandoned.remove(index)
                                : new ArrayList<>(List.of(page(index))))
                .add(image);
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
