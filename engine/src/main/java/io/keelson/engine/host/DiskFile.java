package io.keelson.engine.host;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/// An open file. Every method but [#readCached] may block, and all may be called from several threads.
///
/// A buffer is read or filled from its position to its limit, and its position afterwards is unspecified. Buffers may
/// be on the heap or direct.
public interface DiskFile extends Closeable {
    /// What direct writes are aligned to.
    int PAGE_BYTES = 4096;

    /// Fills `target`. Holes, and whatever lies past the end of the file, read as zeros.
    void read(long offset, ByteBuffer target) throws IOException;

    /// Fills the direct buffer `target` if that needs no wait for the disk. On false, call [#read].
    boolean readCached(long offset, ByteBuffer target);

    /// As [#read], but from the disk itself, once the range's cached writes have reached it. The offset and the
    /// length are multiples of [#PAGE_BYTES].
    void readUncached(long offset, ByteBuffer target) throws IOException;

    /// Writes to the page cache. Any part of it may be lost until [#sync].
    void write(long offset, ByteBuffer source) throws IOException;

    /// Writes past the page cache, and returns once those bytes are durable. The offset and the length are multiples
    /// of [#PAGE_BYTES], and lie within a size that is durable: ext4 may not sync a new one.
    void writeDurably(long offset, ByteBuffer source) throws IOException;

    /// Sends a range's cached writes to the disk and waits for them, so that a later [#sync] is short. It promises
    /// no durability.
    void writeBack(long offset, long length) throws IOException;

    /// Makes every earlier change to the file's bytes and size durable.
    void sync() throws IOException;

    /// As [#sync], for a range alone. The offset is a multiple of the size of a page of memory, at most 64 KiB.
    void sync(long offset, long length) throws IOException;

    /// Syncs the file, and then drops its pages from the cache. After a failed write-back a cached page shows bytes
    /// that the disk lacks, and on ext4 even writing it again may not store it.
    void dropCache() throws IOException;

    /// Durably sets the size, to a multiple of [#PAGE_BYTES] that is not below the present one. It takes no space, and
    /// leaves any error of an earlier write for the next [#sync] to report too.
    void growDurably(long length) throws IOException;

    /// Secures disk space for the first `length` bytes, growing the file to that size if it is smaller.
    void allocate(long length) throws IOException;

    /// Gives a range's space back; it then reads as zeros. The size does not change.
    void punch(long offset, long length) throws IOException;

    void truncate(long length) throws IOException;

    long size() throws IOException;
}
