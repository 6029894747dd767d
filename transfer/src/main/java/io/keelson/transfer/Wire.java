package io.keelson.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.authority.Position;
import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;

/// The bytes of a [Frame]: its type, its fields, and then its data. On a connection a length of four bytes precedes
/// each frame, as it does between agents.
public final class Wire {
    /// The first byte of a connection says what it is for, and links have 1. Another format would take another.
    public static final byte OPEN = 2;

    public static final int MOST_HEAD_BYTES = 4096;
    public static final int MOST_FRAME_BYTES = MOST_HEAD_BYTES + ImageSegment.BYTES;

    private static final byte OPENED = 3;
    private static final byte READ = 4;
    private static final byte SEGMENT = 5;
    private static final byte SEAL = 6;
    private static final byte STORED = 7;
    private static final byte REFUSED = 8;
    private static final int MOST_TEXT_CHARACTERS = 1000;
    private static final int MASK_BYTES = ImageSegment.BLOCKS / Byte.SIZE;

    private Wire() {}

    /// All of a frame that comes before its data.
    public static ByteBuffer head(Frame frame) {
        var out = ByteBuffer.allocate(MOST_HEAD_BYTES);
        ByteBuffer written = switch (frame) {
            case Frame.Open open -> putText(out.put(OPEN), open.transfer());
            case Frame.Opened opened -> putOpened(out.put(OPENED), opened);
            case Frame.Read read -> out.put(READ).putLong(read.firstBlock());
            case ImageSegment segment -> putSegment(out.put(SEGMENT), segment);
            case Frame.Seal seal -> out.put(SEAL).putLong(seal.sizeBytes()).putLong(seal.dataBytes());
            case Frame.Stored _ -> out.put(STORED);
            case Frame.Refused(var reason, var lasting) -> putFlag(putText(out.put(REFUSED), reason), lasting);
        };
        return written.flip();
    }

    /// Takes all that remains of `in`. A segment's data is a slice of it, and has passed its checksums.
    public static Frame decode(ByteBuffer in) throws ProtocolException {
        try {
            Frame frame = read(in);
            if (in.remaining() != frame.data().remaining()) {
                throw new ProtocolException("a frame is longer than its content");
            }
            if (frame instanceof ImageSegment segment && !segment.isIntact()) {
                throw new ProtocolException("data at block " + segment.firstBlock() + " was damaged on its way");
            }
            return frame;
        } catch (BufferUnderflowException | IllegalArgumentException nonsense) {
            throw new ProtocolException("a frame is malformed: " + nonsense);
        }
    }

    private static Frame read(ByteBuffer in) throws ProtocolException {
        byte type = in.get();
        return switch (type) {
            case OPEN -> new Frame.Open(text(in));
            case OPENED ->
                new Frame.Opened(
                        new Position(in.getLong(), in.getLong()),
                        in.getLong(),
                        in.getLong(),
                        new UncommittedTail(in.getLong(), in.getLong(), flag(in)));
            case READ -> new Frame.Read(in.getLong());
            case SEGMENT -> segment(in);
            case SEAL -> new Frame.Seal(in.getLong(), in.getLong());
            case STORED -> new Frame.Stored();
            case REFUSED -> new Frame.Refused(text(in), flag(in));
            default -> throw new ProtocolException("this version knows no frame of type " + type);
        };
    }

    private static ByteBuffer putSegment(ByteBuffer out, ImageSegment segment) {
        out.putLong(segment.firstBlock()).putLong(segment.nextBlock());
        out.put(Arrays.copyOf(segment.present().toByteArray(), MASK_BYTES));
        Arrays.stream(segment.checksums()).forEach(out::putInt);
        return out;
    }

    private static ImageSegment segment(ByteBuffer in) {
        long firstBlock = in.getLong();
        long nextBlock = in.getLong();
        var present = BitSet.valueOf(bytes(in, MASK_BYTES));
        var checksums = new int[present.cardinality()];
        Arrays.setAll(checksums, _ -> in.getInt());
        return new ImageSegment(firstBlock, nextBlock, present, checksums, in.slice());
    }

    private static ByteBuffer putOpened(ByteBuffer out, Frame.Opened opened) {
        out.putLong(opened.position().epoch()).putLong(opened.position().lsn());
        out.putLong(opened.sizeBytes()).putLong(opened.dataBytes());
        UncommittedTail tail = opened.tail();
        return putFlag(out.putLong(tail.records()).putLong(tail.bytes()), tail.torn());
    }

    private static ByteBuffer putText(ByteBuffer out, String text) {
        byte[] bytes =
                text.substring(0, Math.min(text.length(), MOST_TEXT_CHARACTERS)).getBytes(UTF_8);
        return out.putChar((char) bytes.length).put(bytes);
    }

    private static String text(ByteBuffer in) {
        return new String(bytes(in, in.getChar()), UTF_8);
    }

    private static ByteBuffer putFlag(ByteBuffer out, boolean flag) {
        return out.put((byte) (flag ? 1 : 0));
    }

    private static boolean flag(ByteBuffer in) {
        return in.get() != 0;
    }

    private static byte[] bytes(ByteBuffer in, int count) {
        var bytes = new byte[count];
        in.get(bytes);
        return bytes;
    }
}
