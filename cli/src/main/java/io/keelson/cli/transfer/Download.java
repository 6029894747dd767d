package io.keelson.cli.transfer;

import static io.keelson.transfer.ImageSegment.BLOCK_BYTES;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Progress;
import io.keelson.transfer.Frame;
import io.keelson.transfer.ImageSegment;
import io.keelson.transfer.ImageTarget;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Reads an image in order, from whichever node has it. After a failure it goes on from the next node, at the block
/// where it was.
final class Download {
    /// After each segment of data, up to this many reads may be for a hole.
    private static final int READS_AHEAD = 12;

    private final ExportSource source;
    private final TransferLease lease;
    private final Retries retries;
    private final ImageTarget target;
    private final Progress progress;
    private Frame.@Nullable Opened image;
    private int connections;

    /// All data below this block is written.
    private long nextBlock;

    private long dataBytes;

    Download(ExportSource source, TransferLease lease, Retries retries, ImageTarget target, Progress progress) {
        this.source = source;
        this.lease = lease;
        this.retries = retries;
        this.target = target;
        this.progress = progress;
    }

    /// Returns once the target is whole.
    Frame.Opened run() throws IOException, InterruptedException {
        Frame.Opened read = retries.until(() -> {
            lease.requireHeld();
            List<String> nodes = source.nodes(lease.name());
            try (FrameChannel channel = lease.dial(nodes.get(connections++ % nodes.size()), retries)) {
                Frame.Opened opened = channel.open(lease.name());
                accept(opened);
                readAll(channel, opened.sizeBytes());
                return opened;
            }
        });
        if (dataBytes != read.dataBytes()) {
            throw Exit.FAILED.because("%d bytes of data came, and the replica counts %d. Run kubectl keelson verify."
                    .formatted(dataBytes, read.dataBytes()));
        }
        target.finish(read.sizeBytes());
        return read;
    }

    private void accept(Frame.Opened opened) throws IOException {
        if (image == null) {
            source.requireWhole(opened.position());
            image = opened;
            target.begin(opened.sizeBytes());
        } else if (!image.equals(opened)) {
            throw Exit.FAILED.because("The data changed under the export, as after a salvage. Run it again.");
        }
    }

    private void readAll(FrameChannel channel, long sizeBytes) throws RetryableException, IOException {
        long endBlock = sizeBytes / BLOCK_BYTES;
        Deque<Long> asked = new ArrayDeque<>();
        for (long askedEnd = nextBlock; nextBlock < endBlock; askedEnd = Math.max(askedEnd, nextBlock)) {
            for (; askedEnd < endBlock && asked.size() < READS_AHEAD; askedEnd += ImageSegment.BLOCKS) {
                asked.addLast(askedEnd);
                channel.send(new Frame.Read(askedEnd));
            }
            ImageSegment segment = channel.receive(ImageSegment.class);
            long first = asked.removeFirst();
            if (segment.firstBlock() != first || first + segment.present().length() > endBlock) {
                throw new RetryableException("An agent sent other blocks than were asked for.");
            }
            target.write(segment);
            dataBytes += segment.data().remaining();
            nextBlock = segment.nextBlock() / ImageSegment.BLOCKS * ImageSegment.BLOCKS;
            retries.progressed();
            progress.advanceTo(Math.min(nextBlock, endBlock) * BLOCK_BYTES, sizeBytes);
        }
    }
}
