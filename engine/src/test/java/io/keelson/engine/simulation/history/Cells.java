package io.keelson.engine.simulation.history;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/// Cuts a volume into cells, three to a block and at odd places. Requests start and end at cell boundaries, so each
/// cell is a register, and its bytes say which write put them there.
public final class Cells {
    public static final int PER_BLOCK = 3;
    /// The value of a cell that holds zeros.
    public static final int ZEROS = 0;
    /// The value of a cell whose bytes no write put there.
    public static final int GARBAGE = -1;

    private static final int BLOCK = 4096;
    private static final int NOISE_STARTS = 65_521;
    private static final byte[] NOISE = new byte[NOISE_STARTS + BLOCK];
    private static final byte[] EMPTY = new byte[BLOCK];

    static {
        new SplittableRandom(0).nextBytes(NOISE);
    }

    private final int[] offsets;

    public Cells(int blocks, RandomGenerator random) {
        offsets = new int[blocks * PER_BLOCK + 1];
        for (int block = 0; block < blocks; block++) {
            boolean sectors = random.nextBoolean();
            offsets[block * PER_BLOCK + 1] = block * BLOCK + (sectors ? 512 : random.nextInt(8, 2040));
            offsets[block * PER_BLOCK + 2] = block * BLOCK + (sectors ? 3072 : random.nextInt(2048, 4088));
            offsets[block * PER_BLOCK + 3] = (block + 1) * BLOCK;
        }
    }

    /// The cells from `first` up to, but not including, `end`.
    public record Span(int first, int end) {
        public static Span ofBlocks(int first, int count) {
            return new Span(first * PER_BLOCK, (first + count) * PER_BLOCK);
        }
    }

    public Span all() {
        return new Span(0, offsets.length - 1);
    }

    public int offset(int cell) {
        return offsets[cell];
    }

    public int length(Span span) {
        return offsets[span.end] - offsets[span.first];
    }

    public void fill(ByteBuf target, Span span, int value) {
        for (int cell = span.first; cell < span.end; cell++) {
            target.writeInt(value).writeBytes(NOISE, noise(cell, value), length(cell) - Integer.BYTES);
        }
    }

    public int[] values(byte[] bytes, Span span) {
        var values = new int[span.end - span.first];
        Arrays.setAll(
                values, index -> value(bytes, offsets[span.first + index] - offsets[span.first], span.first + index));
        return values;
    }

    private int value(byte[] bytes, int at, int cell) {
        int value = ByteBuffer.wrap(bytes).getInt(at);
        int from = value == ZEROS ? 0 : noise(cell, value);
        int rest = length(cell) - Integer.BYTES;
        boolean intact = Arrays.equals(
                bytes, at + Integer.BYTES, at + length(cell), value == ZEROS ? EMPTY : NOISE, from, from + rest);
        return intact ? value : GARBAGE;
    }

    private int length(int cell) {
        return offsets[cell + 1] - offsets[cell];
    }

    private static int noise(int cell, int value) {
        return Math.floorMod(value * 7919L + cell * 104_729L, NOISE_STARTS);
    }
}
