package io.keelson.devtools.nbd;

import java.nio.ByteBuffer;

/// @param type the command's number in the NBD protocol
/// @param data what a write sends or a read fills; empty for other commands
public record Request(int type, long offset, int length, ByteBuffer data) {
    static final int READ = 0;
    static final int WRITE = 1;
    private static final int TRIM = 4;
    private static final int WRITE_ZEROES = 6;

    public static Request read(long offset, int length) {
        return new Request(READ, offset, length, ByteBuffer.allocate(length));
    }

    public static Request write(long offset, ByteBuffer data) {
        return new Request(WRITE, offset, data.remaining(), data);
    }

    public static Request trim(long offset, int length) {
        return new Request(TRIM, offset, length, ByteBuffer.allocate(0));
    }

    public static Request writeZeroes(long offset, int length) {
        return new Request(WRITE_ZEROES, offset, length, ByteBuffer.allocate(0));
    }
}
