package io.keelson.cli.transfer;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.authority.Authority;
import io.keelson.cli.base.Calls;
import io.keelson.cli.base.Progress;
import io.keelson.crds.Volume;
import io.keelson.transfer.Frame;
import io.keelson.transfer.ImageSegment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/// Sends an image to its volume's primary. Each segment is kept until it is committed, and goes again to the next
/// primary, so even a pipe survives a failover.
final class Upload {
    private static final Duration GROWTH_INTERVAL = Duration.ofSeconds(5);
    private static final Duration RECORDING_PAUSE = Duration.ofMillis(10);
    private static final int RECORDING_LOOKS = 100;

    private final ImageSource source;
    private final NewVolume volume;
    private final TransferLease lease;
    private final Retries retries;
    private final Progress progress;
    private final Deque<Sent> unconfirmed = new ArrayDeque<>();
    private final Deque<ByteBuffer> spare = new ArrayDeque<>();
    private long dataBytes;
    private long grownNanos = System.nanoTime();

    private record Sent(ImageSegment segment, ByteBuffer buffer) {}

    Upload(ImageSource source, NewVolume volume, TransferLease lease, Retries retries, Progress progress) {
        this.source = source;
        this.volume = volume;
        this.lease = lease;
        this.retries = retries;
        this.progress = progress;
    }

    interface Check {
        void run() throws IOException, InterruptedException;
    }

    record Result(Authority filled, long dataBytes) {}

    /// Returns once the authority says that the volume is whole.
    ///
    /// @param whole throws unless what was read is the image that was meant; it may run more than once
    Result run(Check whole) throws IOException, InterruptedException {
        Authority recorded = retries.until(() -> {
            Volume live = volume.read();
            Optional<Authority> filled = NewVolume.filled(live);
            if (filled.isPresent()) {
                return filled.get();
            }
            String node = live.authority()
                    .map(Authority::primary)
                    .map(Authority.Primary::node)
                    .orElseThrow(() -> new RetryableException(NewVolume.obstacle(live)));
            lease.requireHeld();
            try (FrameChannel channel = lease.dial(node, retries)) {
                channel.open(lease.name());
                sendAll(channel);
                whole.run();
                volume.growTo(source.position());
                channel.send(new Frame.Seal(source.position(), dataBytes));
                channel.receive(Frame.Stored.class);
            }
            return awaitRecord();
        });
        return new Result(recorded, dataBytes);
    }

    private void sendAll(FrameChannel channel) throws RetryableException, IOException {
        for (Sent sent : unconfirmed) {
            channel.send(sent.segment);
        }
        while (true) {
            if (unconfirmed.size() == Frame.WINDOW) {
                confirm(channel);
            }
            ByteBuffer buffer = spare.isEmpty() ? ByteBuffer.allocateDirect(ImageSegment.BYTES) : spare.pop();
            ImageSegment segment = source.next(buffer).orElse(null);
            if (segment == null) {
                spare.push(buffer);
                break;
            }
            unconfirmed.addLast(new Sent(segment, buffer));
            dataBytes += segment.data().remaining();
            channel.send(segment);
            growNowAndThen();
        }
        while (!unconfirmed.isEmpty()) {
            confirm(channel);
        }
        progress.advanceTo(source.position(), source.length().orElse(-1));
    }

    private void confirm(FrameChannel channel) throws RetryableException {
        channel.receive(Frame.Stored.class);
        Sent sent = unconfirmed.removeFirst();
        spare.push(sent.buffer);
        retries.progressed();
        long doneBytes = sent.segment.firstBlock() * ImageSegment.BLOCK_BYTES;
        progress.advanceTo(doneBytes, source.length().orElse(-1));
    }

    /// A pipe's volume follows what has been read, so that its disks count it, and a lack of room shows early.
    private void growNowAndThen() {
        if (System.nanoTime() - grownNanos >= GROWTH_INTERVAL.toNanos()) {
            grownNanos = System.nanoTime();
            try {
                volume.growTo(source.position());
            } catch (KubernetesClientException failure) {
                Calls.throwUnlessTransient(failure);
            }
        }
    }

    /// A primary that fails before the operator has heard it takes the seal along, and the next one needs it again.
    private Authority awaitRecord() throws RetryableException, InterruptedException {
        for (int look = 0; look < RECORDING_LOOKS; look++) {
            Thread.sleep(RECORDING_PAUSE);
            Optional<Authority> filled = NewVolume.filled(volume.read());
            if (filled.isPresent()) {
                return filled.get();
            }
        }
        throw new RetryableException("All is stored, but the operator has not recorded that. Check that it runs.");
    }
}
