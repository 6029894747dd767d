package io.keelson.transfer;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/// A pipe or a block device, which gets every byte: holes go as zeros.
final class StreamTarget implements ImageTarget {
    private final FileChannel channel;
    private final boolean isDevice;
    private final ByteBuffer zeros = ByteBuffer.allocateDirect(ImageSegment.BYTES);
    private long writtenBytes;

    StreamTarget(FileChannel channel, boolean isDevice) {
        this.channel = channel;
        this.isDevice = isDevice;
    }

    @Override
    public void begin(long sizeBytes) throws IOException {
        if (isDevice && channel.size() < sizeBytes) {
            throw new RefusedException(
                    "The device has %d bytes and the image %d. Nothing was written. Use a larger one."
                            .formatted(channel.size(), sizeBytes));
        }
    }

    @Override
    public void write(long offset, ByteBuffer data) throws IOException {
        padTo(offset);
        append(data);
    }

    @Override
    public void finish(long sizeBytes) throws IOException {
        padTo(sizeBytes);
        if (isDevice) {
            channel.force(true);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private void padTo(long offset) throws IOException {
        while (writtenBytes < offset) {
            append(zeros.slice(0, (int) Math.min(zeros.capacity(), offset - writtenBytes)));
        }
    }

    private void append(ByteBuffer data) throws IOException {
        while (data.hasRemaining()) {
            writtenBytes += channel.write(data);
        }
    }
}
