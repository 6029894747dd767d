package io.keelson.engine.fuzz;

import java.util.Arrays;
import java.util.List;

/// Reads a fuzzer's input as a series of decisions. Past its end, each is the first option.
public final class Choices {
    private final byte[] input;
    private int position;

    public Choices(byte[] input) {
        this.input = input;
    }

    public boolean hasMore() {
        return position < input.length;
    }

    public int below(int bound) {
        long value = 0;
        for (int left = bound - 1; left > 0; left >>= Byte.SIZE) {
            value = value << Byte.SIZE | (hasMore() ? input[position++] & 0xff : 0);
        }
        return (int) (value % bound);
    }

    public <T> T of(List<T> options) {
        return options.get(below(options.size()));
    }

    /// At most `count` bytes.
    public byte[] bytes(int count) {
        int start = position;
        position += Math.min(count, input.length - start);
        return Arrays.copyOfRange(input, start, position);
    }

    public byte[] rest() {
        return bytes(input.length);
    }
}
