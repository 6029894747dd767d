package io.keelson.devtools.soak;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.nbd.CheckedLoad;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Failure;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// One volume and its client, which must never get an error or a wrong byte. Its connection may break only because
/// its own agent was killed; it then connects again, as a device does, and first reads everything.
final class Workload {
    private static final Duration PACE = Duration.ofMillis(80);
    /// Long enough for the stores to checkpoint, so that data is read from every place where it can be.
    private static final Duration REST = Duration.ofSeconds(4);

    private static final int BATCHES_PER_REST = 400;
    private static final int BATCHES_AS_PROGRESS = 3;
    private static final Duration TIME_TO_HEAR_OF_KILL = Duration.ofSeconds(10);

    final Volume volume;
    final String node;

    private final String uri;
    private final CheckedLoad load;
    private final Random random;
    private final Thread thread;
    private final AtomicLong kills = new AtomicLong();
    private final AtomicLong batches = new AtomicLong();
    private final AtomicLong checksAsked = new AtomicLong();
    private final AtomicLong longestPauseNanos = new AtomicLong();
    private volatile long checksDone;
    private volatile @Nullable Throwable failure;

    Workload(Volume volume, long seed) {
        this.volume = volume;
        node = volume.awaitHealthy().text("/spec/attachTo");
        uri = volume.uri();
        load = new CheckedLoad(Testbed.VOLUME_BYTES, seed);
        random = new Random(seed);
        thread = Thread.ofPlatform().daemon().name(volume.name()).start(this::run);
    }

    void agentWasKilled() {
        kills.incrementAndGet();
    }

    void awaitProgress() {
        long target = batches.get() + BATCHES_AS_PROGRESS;
        await("writes to be acknowledged", () -> batches.get() >= target);
    }

    /// Has the whole volume read and compared.
    void checkAll() {
        long target = checksAsked.incrementAndGet();
        await("a read of the whole volume", () -> checksDone >= target);
    }

    /// Returns once the product itself has found every replica in sync and undamaged, which a status alone, being
    /// perhaps a moment old, does not show.
    void awaitCleanScrub() {
        await("a clean scrub", () -> {
            volume.awaitHealthy();
            Resource scrub = volume.verify();
            if (List.of("Differed", "Damaged").contains(scrub.text("/result"))) {
                throw new Failure("A scrub of %s found: %s".formatted(volume.name(), scrub.json()));
            }
            return scrub.text("/result").equals("Clean");
        });
    }

    String summary() {
        return "%s: %d batches acknowledged, epoch %d, longest pause %.1f s"
                .formatted(volume.name(), batches.get(), volume.epoch(), longestPauseNanos.get() / 1e9);
    }

    void stop() {
        thread.interrupt();
    }

    private void await(String what, BooleanSupplier condition) {
        Await.until(what + " on " + volume.name(), () -> failure != null || condition.getAsBoolean());
        if (failure != null) {
            throw new Failure("The client of %s failed: %s".formatted(volume.name(), failure), failure);
        }
    }

    private void run() {
        try {
            try (var client = NbdClient.connect(uri)) {
                load.writeMebibytes(client, Testbed.VOLUME_BYTES);
            }
            while (true) {
                connectAndWork();
            }
        } catch (IOException | RuntimeException | AssertionError e) {
            failure = e;
        }
    }

    private void connectAndWork() throws IOException {
        long killsBefore = kills.get();
        NbdClient client;
        try {
            client = NbdClient.connect(uri);
        } catch (IOException agentIsAway) {
            Await.pause(PACE);
            return;
        }
        try (client) {
            work(client);
        } catch (IOException e) {
            if (e instanceof NbdClient.ErrorReply
                    || !Await.within(TIME_TO_HEAR_OF_KILL, () -> kills.get() > killsBefore)) {
                throw e;
            }
        }
    }

    private void work(NbdClient client) throws IOException {
        load.checkAll(client);
        while (true) {
            long startNanos = System.nanoTime();
            load.writeBatchAndRead(client);
            longestPauseNanos.accumulateAndGet(System.nanoTime() - startNanos, Math::max);
            batches.incrementAndGet();
            long asked = checksAsked.get();
            if (asked > checksDone) {
                load.checkAll(client);
                checksDone = asked;
            }
            Await.pause(random.nextInt(BATCHES_PER_REST) == 0 ? REST : PACE);
        }
    }
}
