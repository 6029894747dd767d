package io.keelson.cli.transfer;

import static io.keelson.transfer.ImageSegment.BLOCK_BYTES;

import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Progress;
import io.keelson.cli.base.VerbException;
import io.keelson.transfer.Frame;
import io.keelson.transfer.ImageSegment;
import io.keelson.transfer.ImageTarget;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Reads an image in order, from whichever node has it. After a setback it goes on from the next node, at the block
/// where it was.
final class Download {
    /// After each stretch of data, up to this many reads may be for a hole.
    private static final int READS_AHEAD = 12;

    private final Cluster cluster;
    private final ExportSource subject;
    private final TransferLease lease;
    private final Retries patience;
    private final ImageTarget target;
    private final Progress progress;
    private Frame.@Nullable Opened image;
    private int connections;

    /// All data below this block is written.
    private long nextBlock;

    private long dataBytes;

    Download(
            Cluster cluster,
            ExportSource subject,
            TransferLease lease,
            Retries patience,
            ImageTarget target,
            Progress progress) {
        this.cluster = cluster;
        this.subject = subject;
        this.lease = lease;
        this.patience = patience;
        this.target = target;
        this.progress = progress;
    }

    /// Returns once the target is whole.
    Frame.Opened run() throws IOException, InterruptedException {
        Frame.Opened read = patience.until(() -> {
            lease.requireStanding();
            List<String> nodes = subject.nodes(cluster, lease.name());
            TransferLease.Opening opening = lease.open(nodes.get(connections++ % nodes.size()), patience);
            try (FrameChannel line = opening.line()) {
                accept(opening.opened());
                readAll(line, opening.opened().sizeBytes());
            }
            return opening.opened();
        });
        if (dataBytes != read.dataBytes()) {
            throw VerbException.failed("%d bytes of data came, and the replica counts %d. Run kubectl keelson verify."
                    .formatted(dataBytes, read.dataBytes()));
        }
        target.finish(read.sizeBytes());
        return read;
    }

    private void accept(Frame.Opened opened) throws IOException {
        if (image == null) {
            subject.requireWhole(cluster, opened.position());
            image = opened;
            target.begin(opened.sizeBytes());
        } else if (!image.equals(opened)) {
            throw VerbException.failed("The data changed under the export, as after a salvage. Run it again.");
        }
    }

    private void readAll(FrameChannel line, long sizeBytes) throws RetryableException, IOException {
        long endBlock = sizeBytes / BLOCK_BYTES;
        Deque<Long> asked = new ArrayDeque<>();
        for (long askedEnd = nextBlock; nextBlock < endBlock; askedEnd = Math.max(askedEnd, nextBlock)) {
            for (; askedEnd < endBlock && asked.size() < READS_AHEAD; askedEnd += ImageSegment.BLOCKS) {
                asked.addLast(askedEnd);
                line.send(new Frame.Read(askedEnd));
            }
            ImageSegment stretch = line.receive(ImageSegment.class);
            long first = asked.removeFirst();
            if (stretch.firstBlock() != first || first + stretch.present().length() > endBlock) {
                throw new RetryableException("An agent sent other blocks than were asked for.");
            }
            target.write(stretch);
            dataBytes += stretch.data().remaining();
            nextBlock = stretch.nextBlock() / ImageSegment.BLOCKS * ImageSegment.BLOCKS;
            patience.progressed();
            progress.advanceTo(Math.min(nextBlock, endBlock) * BLOCK_BYTES, sizeBytes);
        }
    }
}
