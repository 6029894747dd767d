package io.keelson.engine.store.extent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChecksumFileTest {
    private static final int CHUNK_BLOCKS = 64;
    private static final ByteBufAllocator BUFFERS = UnpooledByteBufAllocator.DEFAULT;

    private final Scheduler scheduler = new Scheduler(1);
    private final FakeDisk fake = new FakeDisk(scheduler);
    private final FakeLoop loop = new FakeLoop(scheduler, Latency.upTo(Duration.ofMillis(1)));
    private final Disk disk = fake.mount(loop);

    /// In the small file writes overlap. In the large one more wait than memory may hold.
    @ParameterizedTest
    @ValueSource(ints = {40, 20_000})
    void everyReadShowsTheLastWriteAndASyncPutsAllInTheFile(int chunks) {
        offLoop(() -> {
            var random = new Random(chunks);
            int[] expected = new int[chunks * CHUNK_BLOCKS];
            disk.create("journal").close();
            var journal = new ChecksumJournal(disk, "journal");
            try (DiskFile file = disk.create("checksums")) {
                file.truncate((long) expected.length * Integer.BYTES);
                var checksums = new ChecksumFile(file, journal, BUFFERS);
                for (int step = 0; step < 10_000; step++) {
                    int count = random.nextInt(8) == 0 ? CHUNK_BLOCKS : random.nextInt(1, 8);
                    int address = random.nextInt(expected.length - count);
                    System.arraycopy(random.ints(count).toArray(), 0, expected, address, count);
                    checksums.write(address, expected, address, count);

                    int start = random.nextInt(chunks) * CHUNK_BLOCKS;
                    int[] chunk = Arrays.copyOfRange(expected, start, start + CHUNK_BLOCKS);
                    assertThat(
                                    step % 500 == 0
                                            ? checksums.readUncached(start, CHUNK_BLOCKS)
                                            : checksums.read(start, CHUNK_BLOCKS))
                            .isEqualTo(chunk);
                    assertThat(checksums.matchesCached(address, new int[] {~expected[address]}))
                            .isFalse();
                }

                checksums.sync();

                assertThat(Arrays.mismatch(new ChecksumFile(file, journal, BUFFERS).read(0, expected.length), expected))
                        .isEqualTo(-1);
            }
        });
    }

    @Test
    void onAFullDiskTheJournalStaysSmall() {
        offLoop(() -> {
            int[] written = new Random(1).ints(1000 * 1024).toArray();
            var full = (Disk) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {Disk.class},
                    (_, method, arguments) ->
                            method.getName().equals("freeBytes") ? 0L : method.invoke(disk, arguments));
            disk.create("journal").close();
            try (DiskFile file = disk.create("checksums")) {
                var checksums = new ChecksumFile(file, new ChecksumJournal(full, "journal"), BUFFERS);

                checksums.write(0, written, 0, written.length);

                assertThat(fake.content("journal").length).isBetween(1, 257 * 4096);
                assertThat(Arrays.mismatch(checksums.read(0, written.length), written))
                        .isEqualTo(-1);
            }
        });
    }

    @Test
    void theJournalBringsBackEveryPageThatChangedSinceTheLastSync() {
        offLoop(() -> {
            int[] synced = new Random(1).ints(600 * 1024).toArray();
            disk.create("journal").close();
            try (DiskFile file = disk.create("checksums")) {
                var checksums = new ChecksumFile(file, new ChecksumJournal(disk, "journal"), BUFFERS);
                checksums.write(0, synced, 0, synced.length);
                checksums.sync();
                assertThat(fake.content("journal")).isEmpty();
                for (int round = 0; round < 2; round++) {
                    checksums.write(0, new int[synced.length], 0, synced.length);
                    assertThat(fake.content("checksums")).containsOnly(0);

                    checksums = new ChecksumFile(file, new ChecksumJournal(disk, "journal"), BUFFERS);
                    checksums.rollBack();

                    assertThat(Arrays.mismatch(checksums.read(0, synced.length), synced))
                            .isEqualTo(-1);
                }
            }
        });
    }

    private void offLoop(ThrowingCallable work) {
        loop.offload(
                () -> catchThrowable(work), thrown -> assertThat(thrown).doesNotThrowAnyException(), Assertions::fail);
        assertThat(scheduler.runUntil(Duration.ofMinutes(1), scheduler::idle)).isTrue();
    }
}
