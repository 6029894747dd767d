package io.keelson.agent.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinuxDiskTest {
    private static final int MIB = 1 << 20;

    private final Random random = new Random(1);
    private Path root;
    private LinuxDisk disk;

    @BeforeEach
    void makeDisk(@TempDir Path directory) throws IOException {
        root = directory.resolve("a disk/data");
        disk = new LinuxDisk(root);
    }

    @Test
    void growingTakesNoSpaceAndDroppingTheCacheLosesNoWrite() throws IOException {
        try (DiskFile file = disk.create("file")) {
            file.write(0, ByteBuffer.wrap(new byte[] {7}));
            file.growDurably((1L << 30) + 4096);
            file.dropCache();

            var first = ByteBuffer.allocate(1);
            file.read(0, first);
            assertThat(first.get(0)).isEqualTo((byte) 7);
            assertThat(file.size()).isEqualTo((1L << 30) + 4096);
            assertThat(disk.usedBytes("")).isLessThan(1 << 20);
        }
    }

    @Test
    void holesAndTheSpacePastTheEndReadAsZeros() throws IOException {
        try (DiskFile file = disk.create("f")) {
            file.write(3, ByteBuffer.wrap(new byte[] {9, 1, 2}).position(1));

            for (ByteBuffer target : List.of(ByteBuffer.allocate(8), ByteBuffer.allocateDirect(8))) {
                file.read(0, target.putLong(-1).position(1));
                assertThat(target.getLong(0)).isEqualTo(0xFF00000001020000L);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"1048576,0", "8192,1", "4096,512", "5242880,7"})
    void durableWritesLandWholeWhateverTheirAlignment(int length, int skew) throws IOException {
        byte[] expected = randomBytes(length);
        try (Arena arena = Arena.ofConfined();
                DiskFile file = disk.create("f")) {
            ByteBuffer source = arena.allocate(expected.length + skew, 4096)
                    .asByteBuffer()
                    .put(skew, expected)
                    .position(skew);
            file.write(4096, ByteBuffer.wrap(randomBytes(4096)));

            file.writeDurably(4096, source);

            ByteBuffer actual = ByteBuffer.allocate(expected.length);
            file.read(4096, actual);
            assertThat(actual.array()).isEqualTo(expected);
        }
    }

    @Test
    void aRangeAsLongAsTheLargestVolumeCanBeSyncedAndTheFileDoesNotGrow() throws IOException {
        try (DiskFile file = disk.create("f")) {
            file.write(1 << 20, ByteBuffer.wrap(randomBytes(4096)));

            file.sync(1 << 20, (16L << 40) - (2 << 20));

            assertThat(file.size()).isEqualTo((1 << 20) + 4096);
        }
    }

    @Test
    void durableWritesFollowARenamedFileAndSyncEachWrite() throws IOException {
        byte[] page = randomBytes(4096);
        try (DiskFile file = disk.create("old")) {
            disk.rename("old", "new");
            file.writeDurably(0, ByteBuffer.wrap(page));

            assertThat(root.resolve("new")).hasBinaryContent(page);
            assertThat(openFlags(root.resolve("new"))).anyMatch(flags -> (flags & 0x1000) != 0, "O_DSYNC");
            assertThatIllegalArgumentException().isThrownBy(() -> file.writeDurably(1, ByteBuffer.wrap(page)));
        }
        assertThat(openFlags(root.resolve("new"))).isEmpty();
    }

    @Test
    void aCachedReadIsWholeOrRefused() throws IOException {
        byte[] page = randomBytes(4096);
        try (DiskFile file = disk.create("f")) {
            file.write(0, ByteBuffer.wrap(page));
            ByteBuffer target = ByteBuffer.allocateDirect(4096);

            assertThat(file.readCached(1, target)).isFalse();
            if (!file.readCached(0, target)) { // Some filesystems never answer without waiting.
                file.read(0, target);
            }
            assertThat(target).isEqualTo(ByteBuffer.wrap(page));
        }
    }

    @Test
    void spaceIsTakenAndGivenBack() throws IOException {
        disk.createDirectory("d");
        try (DiskFile file = disk.create("d/f")) {
            file.allocate(4 * MIB);
            file.write(0, ByteBuffer.wrap(randomBytes(4 * MIB)));
            file.writeBack(0, 4 * MIB);
            file.sync();
            assertThat(disk.usedBytes("")).isGreaterThanOrEqualTo(4 * MIB);

            file.punch(0, 3 * MIB);

            assertThat(disk.usedBytes("d")).isBetween((long) MIB, 2L * MIB);
            assertThat(file.size()).isEqualTo(4 * MIB);
            file.truncate(5);
            assertThat(root.resolve("d/f")).hasBinaryContent(new byte[5]);
        }
        assertThat(disk.freeBytes()).isBetween(1L, disk.capacityBytes());
    }

    @Test
    void aClosedFileCannotReachTheOneThatTookItsDescriptor() throws IOException {
        DiskFile closed = disk.create("closed");
        closed.close();
        try (DiskFile next = disk.create("next")) {
            closed.close();

            assertThatIOException()
                    .isThrownBy(() -> closed.write(0, ByteBuffer.allocate(1)))
                    .withMessageContaining("the file is closed");
            assertThatIOException().isThrownBy(() -> closed.writeDurably(0, ByteBuffer.allocate(4096)));
            assertThat(next.size()).isZero();
        }
    }

    @Test
    void aRefusedSecondLockLeavesTheFirstInPlace() throws IOException {
        try (var _ = disk.lock("lock")) {
            for (int attempt = 0; attempt < 2; attempt++) {
                assertThatThrownBy(() -> new LinuxDisk(root).lock("lock"))
                        .isInstanceOf(Disk.LockRefusedException.class)
                        .hasMessageContaining("another agent");
            }
        }
        disk.lock("lock").close();
    }

    @Test
    void namesAreListedMovedAndDeleted() throws IOException {
        disk.createDirectory("d");
        disk.createDirectory("d");
        disk.create("d/b").close();
        disk.create("d/a").close();
        disk.syncDirectory("d");

        assertThat(disk.list("d")).containsExactly("a", "b");
        assertThat(Files.getPosixFilePermissions(root.resolve("d")))
                .isEqualTo(PosixFilePermissions.fromString("rwx------"));
        assertThat(Files.getPosixFilePermissions(root.resolve("d/a")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThatThrownBy(() -> disk.rename("d/a", "d/b")).isInstanceOf(FileAlreadyExistsException.class);
        disk.delete("d");
        disk.delete("d");
        assertThat(disk.list("")).isEmpty();
        assertThat(disk.list("d")).isEmpty();
    }

    @Test
    void errorsNameThePathAndTheCause() throws IOException {
        disk.createDirectory("d");

        assertThatThrownBy(() -> disk.open("missing")).isInstanceOf(NoSuchFileException.class);
        assertThatIOException()
                .isThrownBy(() -> disk.open("d"))
                .withMessage(root + "/d: openat failed: Is a directory");
        assertThatIllegalArgumentException().isThrownBy(() -> disk.delete("../missing"));
    }

    private byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    /// The flags of each descriptor that this process has on `file`.
    private static List<Integer> openFlags(Path file) throws IOException {
        List<Integer> flags = new ArrayList<>();
        try (var descriptors = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors) {
                try {
                    if (Files.readSymbolicLink(descriptor).equals(file.toRealPath())) {
                        String line = Files.readAllLines(Path.of("/proc/self/fdinfo/" + descriptor.getFileName()))
                                .get(1);
                        flags.add(Integer.parseInt(
                                line.substring("flags:".length()).trim(), 8));
                    }
                } catch (NoSuchFileException _) {
                    // Another thread has closed it.
                }
            }
        }
        return flags;
    }
}
