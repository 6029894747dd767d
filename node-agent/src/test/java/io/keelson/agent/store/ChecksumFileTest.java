package io.keelson.agent.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.host.Disk;
import io.keelson.agent.host.DiskFile;
import io.keelson.agent.linux.Buffers;
import io.keelson.agent.linux.LinuxDisk;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChecksumFileTest {
    private static final int CHUNK_BLOCKS = 64;

    /// In the small file writes overlap. In the large one more wait than memory may hold.
    @ParameterizedTest
    @ValueSource(ints = {40, 20_000})
    void everyReadShowsTheLastWriteAndASyncPutsAllInTheFile(int chunks, @TempDir Path directory) throws IOException {
        var random = new Random(chunks);
        int[] expected = new int[chunks * CHUNK_BLOCKS];
        var disk = new LinuxDisk(directory);
        disk.create("journal").close();
        var journal = new ChecksumJournal(disk, "journal");
        try (DiskFile file = disk.create("checksums")) {
            file.truncate((long) expected.length * Integer.BYTES);
            var checksums = new ChecksumFile(file, journal, Buffers.POOL);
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

            assertThat(Arrays.mismatch(
                            new ChecksumFile(file, journal, Buffers.POOL).read(0, expected.length), expected))
                    .isEqualTo(-1);
        }
    }

    @Test
    void onAFullDiskTheJournalStaysSmall(@TempDir Path directory) throws IOException {
        int[] written = new Random(1).ints(1000 * 1024).toArray();
        var real = new LinuxDisk(directory);
        var full = (Disk) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Disk.class},
                (_, method, arguments) -> method.getName().equals("freeBytes") ? 0L : method.invoke(real, arguments));
        real.create("journal").close();
        try (DiskFile file = real.create("checksums")) {
            var checksums = new ChecksumFile(file, new ChecksumJournal(full, "journal"), Buffers.POOL);

            checksums.write(0, written, 0, written.length);

            assertThat(Files.size(directory.resolve("journal"))).isBetween(1L, 257L * 4096);
            assertThat(Arrays.mismatch(checksums.read(0, written.length), written))
                    .isEqualTo(-1);
        }
    }

    @Test
    void theJournalBringsBackEveryPageThatChangedSinceTheLastSync(@TempDir Path directory) throws IOException {
        int[] synced = new Random(1).ints(600 * 1024).toArray();
        var disk = new LinuxDisk(directory);
        disk.create("journal").close();
        try (DiskFile file = disk.create("checksums")) {
            var checksums = new ChecksumFile(file, new ChecksumJournal(disk, "journal"), Buffers.POOL);
            checksums.write(0, synced, 0, synced.length);
            checksums.sync();
            assertThat(directory.resolve("journal")).isEmptyFile();
            for (int round = 0; round < 2; round++) {
                checksums.write(0, new int[synced.length], 0, synced.length);
                assertThat(Files.readAllBytes(directory.resolve("checksums"))).containsOnly(0);

                checksums = new ChecksumFile(file, new ChecksumJournal(disk, "journal"), Buffers.POOL);
                checksums.rollBack();

                assertThat(Arrays.mismatch(checksums.read(0, synced.length), synced))
                        .isEqualTo(-1);
            }
        }
    }
}
