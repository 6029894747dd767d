package io.keelson.devtools.nbd;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/// A seeded mix of sectors, unaligned and large writes, zeroes and trims, which knows exactly what was acknowledged.
public final class CheckedLoad {
    private static final int BLOCK = 4096;
    private static final int MEBIBYTE = 1 << 20;

    private final Expected expected;
    private final SplittableRandom random;

    public CheckedLoad(int size, long seed) {
        expected = new Expected(size);
        random = new SplittableRandom(seed);
    }

    /// Several requests at once, and then a read that is checked.
    public void writeBatchAndRead(NbdClient client) throws IOException {
        for (int count = 1 + random.nextInt(8); count > 0; count--) {
            Request request = nextRequest();
            if (!expected.overlapsUnanswered(request)) {
                send(client, request);
            }
        }
        drain(client);
        int length = 1 + random.nextInt(16 * BLOCK);
        int offset = offset(length, 1);
        expected.check(offset, client.call(Request.read(offset, length)));
    }

    /// Reads the whole volume. What it shows of writes that a broken connection left unanswered must stay.
    public void checkAll(NbdClient client) throws IOException {
        var volume = ByteBuffer.allocate(expected.size());
        while (volume.hasRemaining()) {
            volume.put(client.call(Request.read(volume.position(), 4 * MEBIBYTE)));
        }
        expected.settle(volume.array());
    }

    public void writeMebibytes(NbdClient client, int end) throws IOException {
        for (int offset = 0; offset < end; offset += MEBIBYTE) {
            send(client, Request.write(offset, data(MEBIBYTE)));
        }
        drain(client);
    }

    private void send(NbdClient client, Request request) throws IOException {
        expected.sent(request);
        client.send(request);
    }

    private void drain(NbdClient client) throws IOException {
        while (expected.unansweredCount() > 0) {
            expected.acknowledged(client.receiveSuccess());
        }
    }

    private Request nextRequest() {
        int choice = random.nextInt(100);
        if (choice < 30) {
            return write(512, 512);
        } else if (choice < 60) {
            return write(1 + random.nextInt(3 * BLOCK), 1);
        } else if (choice < 90) {
            return write(BLOCK * (1 + random.nextInt(4)), BLOCK);
        } else if (choice < 92) {
            return write(1 + random.nextInt(2 * MEBIBYTE), random.nextBoolean() ? 1 : BLOCK);
        } else if (choice < 96) {
            int length = 1 + random.nextInt(8 * BLOCK);
            return Request.writeZeroes(offset(length, 1), length);
        }
        int length = BLOCK * (1 + random.nextInt(random.nextBoolean() ? 8 : 256));
        return Request.trim(offset(length, BLOCK), length);
    }

    private Request write(int length, int alignment) {
        return Request.write(offset(length, alignment), data(length));
    }

    private int offset(int length, int alignment) {
        return random.nextInt((expected.size() - length) / alignment + 1) * alignment;
    }

    private ByteBuffer data(int length) {
        var bytes = new byte[length];
        random.nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
