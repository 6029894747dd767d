package io.keelson.agent.disks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.keelson.agent.device.Mount;
import io.keelson.agent.linux.LinuxDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostFilesystemTest {
    static final class InMemory implements TempDirFactory {
        @Override
        public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext test) throws IOException {
            return Files.createTempDirectory(Path.of("/dev/shm"), "keelson");
        }
    }

    @Test
    void aDirectoryOnTmpfsIsRefusedAndLeftAsItIs(@TempDir(factory = InMemory.class) Path root) throws IOException {
        assumeTrue(Files.getFileStore(root).type().equals("tmpfs"));
        Path id = Files.writeString(root.resolve("disk-id"), "old\n");

        for (Path directory : List.of(root, root.resolve("new"))) {
            assertThatIOException()
                    .isThrownBy(() -> DataDirectory.open(directory, null))
                    .withMessageContainingAll("tmpfs", "ext4 or XFS");
        }

        assertThat(root.toFile().list()).containsExactly("disk-id");
        assertThat(id).hasContent("old");
    }

    @ParameterizedTest
    @CsvSource({
        "ramfs, none, rw, ramfs",
        "rootfs, rootfs, rw, rootfs",
        "ext4, /dev/zram0, rw, /dev/zram0",
        "xfs, /dev/ram1, rw, /dev/ram1",
        "overlay, overlay, volatile, ignores syncs",
        "overlay, overlay, fsync=volatile, ignores syncs"
    })
    void soIsAnyOtherThatCannotBeDurable(String type, String source, String option, String cause) {
        assertThatIOException()
                .isThrownBy(() -> HostFilesystem.requireDurable(mount(type, source, option)))
                .withMessageContaining(cause);
    }

    @ParameterizedTest
    @CsvSource({"overlay, overlay", "btrfs, /dev/sda", "ext4, /dev/mapper/ram0"})
    void anyOtherIsTakenIfItHasTheCalls(String type, String source, @TempDir Path root) throws IOException {
        Files.createFile(root.resolve("empty"));

        HostFilesystem.requireDurable(mount(type, source, "rw")).requireCalls(new LinuxDisk(root), "empty");

        assertThat(root.resolve("empty")).isEmptyFile();
    }

    /// No device of characters has direct I/O.
    @Test
    void directIoIsNeverDroppedSilently(@TempDir Path root) throws IOException {
        Files.createSymbolicLink(root.resolve("file"), Path.of("/dev/null"));
        var disk = new LinuxDisk(root);

        assertThatIOException()
                .isThrownBy(() -> new HostFilesystem("fuse", "0:9").requireCalls(disk, "file"))
                .withMessageContainingAll("fuse", "O_DIRECT");
        try (var file = disk.open("file")) {
            assertThatIOException()
                    .isThrownBy(() -> file.writeDurably(0, ByteBuffer.allocate(4096)))
                    .withMessageContaining("O_DIRECT");
        }
    }

    @Test
    void directoriesShareAFilesystemUnlessAQuotaGivesThemOtherSizes(@TempDir Path root) throws IOException {
        try (var one = DataDirectory.open(root.resolve("one"), null);
                var other = DataDirectory.open(root.resolve("other"), null)) {
            assertThat(one.filesystem().withCapacity(5))
                    .isEqualTo(other.filesystem().withCapacity(5));
        }
        assertThat(new HostFilesystem("xfs", "8:0").withCapacity(5))
                .isNotEqualTo(new HostFilesystem("xfs", "8:0").withCapacity(6));
    }

    private static Mount mount(String type, String source, String option) {
        return new Mount("0:1", "/", "/data", false, type, source, List.of(option));
    }
}
