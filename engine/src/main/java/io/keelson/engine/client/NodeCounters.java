package io.keelson.engine.client;

/// What the clients of this node have asked for so far. Used on the loop alone.
public final class NodeCounters {
    private long reads;
    private long writes;
    private long readBytes;
    private long writtenBytes;

    public record Figures(long reads, long writes, long readBytes, long writtenBytes) {}

    public Figures figures() {
        return new Figures(reads, writes, readBytes, writtenBytes);
    }

    void countRead(int bytes) {
        reads++;
        readBytes += bytes;
    }

    void countWrite(int bytes) {
        writes++;
        writtenBytes += bytes;
    }
}
