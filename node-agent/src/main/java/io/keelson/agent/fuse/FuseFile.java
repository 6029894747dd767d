package io.keelson.agent.fuse;

import io.keelson.agent.device.Device;
import io.keelson.agent.linux.FuseChannel;
import io.keelson.agent.nbd.Nbd.Command;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/// The FUSE protocol, as in the kernel's `fuse.h`, for one file under a loop device.
final class FuseFile {
    /// Half of what [#MAX_PAGES] hold, so that the kernel cuts a large request between sectors however it lies in
    /// memory.
    static final int MAX_DATA_BYTES = 512 << 10;
    static final int REPLY_HEADER_BYTES = 16;

    private static final long ROOT_INODE = 1;
    private static final int OPCODE = 4;
    private static final int ID = 8;
    private static final int OFFSET = 48;
    private static final int LENGTH = 56;
    private static final int WRITE_DATA = 80;

    private static final int FORGET = 2;
    private static final int GETATTR = 3;
    private static final int OPEN = 14;
    private static final int READ = 15;
    private static final int WRITE = 16;
    private static final int STATFS = 17;
    private static final int RELEASE = 18;
    private static final int FSYNC = 20;
    private static final int INIT = 26;
    private static final int INTERRUPT = 36;
    private static final int BATCH_FORGET = 42;
    private static final int FALLOCATE = 43;
    private static final int NOTIFY_STORE = 4;

    private static final int EIO = 5;
    private static final int ENOSYS = 38;

    /// `FUSE_ASYNC_READ`, `FUSE_BIG_WRITES`, `FUSE_ASYNC_DIO` and `FUSE_MAX_PAGES`.
    private static final int MANY_LARGE_REQUESTS = 1 | 1 << 5 | 1 << 15 | 1 << 22;
    private static final short MAX_REQUESTS = 256;
    private static final short MAX_PAGES = 256;
    private static final int FOPEN_DIRECT_IO = 1;
    private static final int REGULAR_FILE_OF_ROOT = 0x8180;

    private final FuseChannel channel;
    private final ByteBuffer request;
    private final ByteBuffer reply;
    private volatile long sizeBytes;

    FuseFile(FuseChannel channel, Arena memory) {
        this.channel = channel;
        this.request = littleEndian(memory, MAX_DATA_BYTES + Device.BLOCK_BYTES);
        this.reply = littleEndian(memory, Device.BLOCK_BYTES);
    }

    /// For before the first request.
    void setSize(long bytes) {
        sizeBytes = bytes;
    }

    /// For any thread. The kernel knows the new size when this returns: storing a last byte in its cache extends the
    /// file. All reads pass that cache by.
    synchronized void growTo(long bytes) throws IOException {
        sizeBytes = Math.max(sizeBytes, bytes);
        try (Arena memory = Arena.ofConfined()) {
            // A header with no request's ID, `fuse_notify_store_out`, and the byte.
            ByteBuffer notice = littleEndian(memory, REPLY_HEADER_BYTES + 24 + 1);
            notice.putInt(notice.limit()).putInt(NOTIFY_STORE).putLong(0);
            channel.send(
                    notice.putLong(ROOT_INODE).putLong(sizeBytes - 1).putInt(1).rewind());
        }
    }

    /// Takes one request, and gives it to `agent` if it needs the volume. Returns false if there was none.
    boolean receive(AgentConnection agent) throws IOException {
        if (!channel.receive(request)) {
            return false;
        }
        long id = request.getLong(ID);
        switch (request.getInt(OPCODE)) {
            case READ -> agent.submit(transfer(id, Command.READ), request.slice(0, 0));
            case WRITE -> agent.submit(transfer(id, Command.WRITE), request.position(WRITE_DATA));
            // A loop device only punches or zeroes, and less than 4 GiB at a time.
            case FALLOCATE -> agent.submit(transfer(id, Command.WRITE_ZEROES), request.slice(0, 0));
            case FSYNC -> agent.submit(new DeviceRequest(id, Command.FLUSH, 0, 0), request.slice(0, 0));
            case INIT -> send(id, 0, terms());
            case GETATTR -> send(id, 0, attributes());
            case STATFS -> send(id, 0, statistics());
            case OPEN -> send(id, 0, body(16).putInt(REPLY_HEADER_BYTES + 8, FOPEN_DIRECT_IO));
            case RELEASE -> send(id, 0, body(0));
            case FORGET, BATCH_FORGET, INTERRUPT -> {}
            default -> send(id, ENOSYS, body(0));
        }
        return true;
    }

    /// @param answer room for a header, and then the data if it was a read
    void succeed(DeviceRequest done, ByteBuffer answer) throws IOException {
        boolean counts = done.command() == Command.WRITE;
        send(done.id(), 0, counts ? body(8).putInt(REPLY_HEADER_BYTES, done.length()) : answer);
    }

    void fail(DeviceRequest failed) throws IOException {
        send(failed.id(), EIO, body(0));
    }

    private DeviceRequest transfer(long id, Command command) {
        return new DeviceRequest(id, command, request.getLong(OFFSET), request.getInt(LENGTH));
    }

    /// `fuse_init_out`, of version 7.31.
    private ByteBuffer terms() {
        ByteBuffer terms = body(64).putInt(7).putInt(31).putInt(0).putInt(MANY_LARGE_REQUESTS);
        terms.putShort(MAX_REQUESTS).putShort(MAX_REQUESTS).putInt(MAX_DATA_BYTES);
        return terms.putInt(1).putShort(MAX_PAGES);
    }

    /// `fuse_attr_out`: how long it holds, the inode's number and size, then its mode, links and block size.
    private ByteBuffer attributes() {
        ByteBuffer attributes = body(104).putLong(Integer.MAX_VALUE).putLong(0);
        attributes.putLong(ROOT_INODE).putLong(sizeBytes).position(REPLY_HEADER_BYTES + 76);
        attributes.putInt(REGULAR_FILE_OF_ROOT).putInt(1).position(REPLY_HEADER_BYTES + 96);
        return attributes.putInt(Device.BLOCK_BYTES);
    }

    /// `fuse_statfs_out`. A loop device takes its unit of trimming from the block size.
    private ByteBuffer statistics() {
        return body(80).putInt(REPLY_HEADER_BYTES + 40, Device.BLOCK_BYTES);
    }

    private ByteBuffer body(int length) {
        reply.clear().put(REPLY_HEADER_BYTES, new byte[length]);
        return reply.position(REPLY_HEADER_BYTES).limit(REPLY_HEADER_BYTES + length);
    }

    private void send(long id, int error, ByteBuffer whole) throws IOException {
        whole.order(ByteOrder.LITTLE_ENDIAN).rewind();
        channel.send(whole.putInt(whole.limit()).putInt(-error).putLong(id).rewind());
    }

    private static ByteBuffer littleEndian(Arena memory, int capacity) {
        return memory.allocate(capacity).asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }
}
