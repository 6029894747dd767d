package io.keelson.agent.linux;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.keelson.engine.host.DiskFile;
import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/// A file on a [LinuxDisk]. No method moves a buffer's position. The kernel is given bare addresses, so the caller
/// must hold on to a buffer until the call returns.
class LinuxFile implements DiskFile {
    private static final int POSIX_FADV_RANDOM = 1;
    private static final int POSIX_FADV_DONTNEED = 4;
    private static final int LARGEST_MEMORY_PAGE_BYTES = 64 << 10;
    private static final int RWF_NOWAIT = 8;
    private static final int SEEK_END = 2;
    private static final int PUNCH_HOLE_KEEP_SIZE = 3;
    private static final int WAIT_WRITE_WAIT = 7;
    private static final int MAX_COPY_BYTES = 4 << 20;

    /// A `struct iovec`: an address and a length.
    private static final ThreadLocal<MemorySegment> VECTOR =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(JAVA_LONG, 2));

    /// Checksums are written a few bytes at a time, where a buffer from the pool costs as much as the write.
    private static final ThreadLocal<ByteBuffer> SMALL_WRITE =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(PAGE_BYTES));

    private final Descriptor cached;
    private volatile @Nullable Descriptor durable;

    LinuxFile(Descriptor cached) throws IOException {
        this.cached = cached;
        // Neighbouring slots hold unrelated data, so reading ahead is waste. It is only advice, and may be refused.
        cached.attempt(Syscall.FADVISE, 0, 0, POSIX_FADV_RANDOM, 0);
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        int length = target.remaining();
        if (target.isDirect()) {
            readDirect(offset, target);
            return;
        }
        ByteBuf bounce = Buffers.POOL.directBuffer(length);
        try {
            readDirect(offset, bounce.nioBuffer(0, length));
            bounce.getBytes(0, target.duplicate());
        } finally {
            bounce.release();
        }
    }

    private void readDirect(long offset, ByteBuffer target) throws IOException {
        MemorySegment memory = MemorySegment.ofBuffer(target);
        long done = 0;
        while (done < memory.byteSize()) {
            long count = cached.call(Syscall.PREAD, memory.address() + done, memory.byteSize() - done, offset + done);
            if (count == 0) {
                memory.asSlice(done).fill((byte) 0);
                break;
            }
            done += count;
        }
    }

    /// The descriptor is not kept: most files are read so once in a week.
    @Override
    public void readUncached(long offset, ByteBuffer target) throws IOException {
        int length = target.remaining();
        ByteBuf aligned = Pages.alignedAt(Buffers.POOL, length, 0);
        try (Descriptor direct = cached.reopenDurable()) {
            long address = Pages.address(aligned.nioBuffer(0, length));
            int done = 0;
            // A direct read ends off a page boundary only at the end of the file.
            for (long count = -1; count != 0 && done < length && done % PAGE_BYTES == 0; done += (int) count) {
                count = direct.call(Syscall.PREAD, address + done, length - done, offset + done);
            }
            aligned.setZero(done, length - done).getBytes(0, target.duplicate());
        } finally {
            aligned.release();
        }
    }

    @Override
    public boolean readCached(long offset, ByteBuffer target) {
        if (!target.isDirect()) {
            return false;
        }
        MemorySegment vector = VECTOR.get();
        vector.setAtIndex(JAVA_LONG, 0, Pages.address(target));
        vector.setAtIndex(JAVA_LONG, 1, target.remaining());
        try {
            // A short count does not tell a miss from the end of the file, so both are left to `read`.
            return cached.attempt(Syscall.PREADV2, vector.address(), 1, offset, RWF_NOWAIT) == target.remaining();
        } catch (IOException _) {
            return false; // `read` meets the same error, and can report it.
        }
    }

    @Override
    public void write(long offset, ByteBuffer source) throws IOException {
        if (source.isDirect()) {
            writeFully(cached, offset, source);
        } else if (source.remaining() <= PAGE_BYTES) {
            ByteBuffer copy = SMALL_WRITE.get().clear().put(source.duplicate());
            writeFully(cached, offset, copy.flip());
        } else {
            writeCopy(cached, offset, source);
        }
    }

    @Override
    public void writeDurably(long offset, ByteBuffer source) throws IOException {
        if ((offset | source.remaining()) % PAGE_BYTES != 0) {
            throw new IllegalArgumentException("not whole pages: " + source.remaining() + " bytes at " + offset);
        }
        if (source.isDirect() && Pages.address(source) % PAGE_BYTES == 0) {
            writeFully(durable(), offset, source);
        } else {
            writeCopy(durable(), offset, source);
        }
    }

    /// Goes through a buffer that is direct and aligned.
    private static void writeCopy(Descriptor file, long offset, ByteBuffer source) throws IOException {
        ByteBuf copy = Pages.alignedAt(Buffers.POOL, Math.min(source.remaining(), MAX_COPY_BYTES), 0);
        try {
            for (int done = 0; done < source.remaining(); done += MAX_COPY_BYTES) {
                int count = Math.min(source.remaining() - done, MAX_COPY_BYTES);
                writeFully(
                        file, offset + done, copy.nioBuffer(0, count).put(0, source, source.position() + done, count));
            }
        } finally {
            copy.release();
        }
    }

    private static void writeFully(Descriptor file, long offset, ByteBuffer source) throws IOException {
        long address = Pages.address(source);
        for (long done = 0; done < source.remaining(); ) {
            done += file.call(Syscall.PWRITE, address + done, source.remaining() - done, offset + done);
        }
    }

    private Descriptor durable() throws IOException {
        Descriptor known = durable;
        return known != null ? known : openDurable();
    }

    private synchronized Descriptor openDurable() throws IOException {
        if (durable == null) {
            durable = cached.reopenDurable();
        }
        return durable;
    }

    @Override
    public void writeBack(long offset, long length) throws IOException {
        if (length > 0) { // To the kernel, 0 means the rest of the file.
            cached.call(Syscall.SYNC_FILE_RANGE, offset, length, WAIT_WRITE_WAIT);
        }
    }

    @Override
    public void sync() throws IOException {
        cached.call(Syscall.FDATASYNC, 0, 0, 0);
    }

    @Override
    public void sync(long offset, long length) throws IOException {
        cached.sync(offset, length);
    }

    @Override
    public void dropCache() throws IOException {
        sync();
        cached.call(Syscall.FADVISE, 0, 0, POSIX_FADV_DONTNEED);
    }

    /// A sync of any range takes the size with it, and one of the whole file would wait for all its dirty pages. Linux
    /// reports a failed write-back once to each descriptor, so this must not use the one that [#sync] does.
    @Override
    public void growDurably(long length) throws IOException {
        truncate(length);
        long lastPage = (length - 1) / LARGEST_MEMORY_PAGE_BYTES * LARGEST_MEMORY_PAGE_BYTES;
        durable().sync(lastPage, length - lastPage);
    }

    @Override
    public void allocate(long length) throws IOException {
        if (length > 0) {
            cached.call(Syscall.FALLOCATE, 0, 0, length);
        }
    }

    @Override
    public void punch(long offset, long length) throws IOException {
        if (length > 0) {
            cached.call(Syscall.FALLOCATE, PUNCH_HOLE_KEEP_SIZE, offset, length);
        }
    }

    @Override
    public void truncate(long length) throws IOException {
        cached.call(Syscall.FTRUNCATE, length, 0, 0);
    }

    @Override
    public long size() throws IOException {
        return cached.call(Syscall.LSEEK, 0, SEEK_END, 0);
    }

    @Override
    public synchronized void close() throws IOException {
        try (cached) {
            if (durable != null) {
                durable.close();
            }
        }
    }
}
