package io.keelson.engine.fuzz;

import java.util.List;

/// Gives one parser any bytes, and checks what it makes of them.
public interface Target extends AutoCloseable {
    void check(byte[] input) throws Exception;

    /// Valid inputs made by the present code, so that the fuzzer starts out knowing every kind of frame or record.
    default List<byte[]> seeds() {
        return List.of();
    }

    @Override
    default void close() {}
}
