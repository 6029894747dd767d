package io.keelson.agent.disks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DataDirectoryTest {
    @TempDir
    Path root;

    @Test
    void aDirectoryKeepsItsIdAndServesOneAgent() throws IOException {
        Path data = root.resolve("my data");
        KnownDisk known;
        try (var first = DataDirectory.open(data, null)) {
            known = first.identity();
            assertThatThrownBy(() -> DataDirectory.open(data, null)).hasMessageContaining("another agent");
            assertThat(StartChecks.mistakeIn(List.of(data))).get().asString().contains("another agent");
        }
        assertThat(identity(data, known)).isEqualTo(known);
        assertThat(identity(root.resolve("other"), null).id()).isNotEqualTo(known.id());
    }

    @Test
    void aCopyOfADiskAndAPlainFileAreRefusedAtTheStart() throws IOException {
        identity(root.resolve("a"), null);
        Path id = Files.copy(
                root.resolve("a/disk-id"),
                Files.createDirectory(root.resolve("b")).resolve("disk-id"));

        assertThat(StartChecks.mistakeIn(List.of(root.resolve("a"), root.resolve("b")))
                        .orElseThrow())
                .contains("a copy");
        assertThat(StartChecks.mistakeIn(List.of(id.resolve("below"))).orElseThrow())
                .contains("not a directory");
        assertThat(StartChecks.mistakeIn(List.of(root.resolve("a"), root.resolve("new"))))
                .isEmpty();
        assertThat(root.resolve("new")).doesNotExist();
    }

    @Test
    void aDamagedIdIsPutBackFromMemoryAndNeverTakenForANewDisk() throws IOException {
        KnownDisk known = identity(root, null);
        Path file = Files.writeString(root.resolve("disk-id"), "\0\0");

        assertThatThrownBy(() -> DataDirectory.open(root, null)).hasMessageContaining("is damaged");
        assertThat(file).hasContent("\0\0");
        assertThat(identity(root, known)).isEqualTo(known);
    }

    @Test
    void aWipedDirectoryIsNoticedAndIsANewDisk() throws IOException {
        KnownDisk known;
        try (var directory = DataDirectory.open(root, null)) {
            known = directory.identity();
            directory.check();
            Files.delete(root.resolve("disk-id"));
            assertThatThrownBy(directory::check).hasMessageContaining("wiped");
        }
        assertThat(identity(root, known).id()).isNotEqualTo(known.id());
    }

    @Test
    void nothingIsWrittenBeneathAMissingMountUntilAPersonSaysSo() throws IOException {
        Path data = root.resolve("keelson");
        var known = new KnownDisk(data.toString(), "away", "/keelson");

        assertThatThrownBy(() -> DataDirectory.open(data, known))
                .isInstanceOf(DataDirectory.MissingMountException.class);
        assertThat(root).isEmptyDirectory();

        Path consent = Files.createFile(Files.createDirectory(data).resolve("new-disk"));
        assertThat(identity(data, known).id()).isNotEqualTo("away");
        assertThat(consent).doesNotExist();
    }

    @Test
    void theStaleOriginalBeneathAMissingCopyIsNotTakenForIt() throws IOException {
        var copy = new KnownDisk(root.toString(), identity(root, null).id(), "/");

        assertThatThrownBy(() -> DataDirectory.open(root, copy))
                .isInstanceOf(DataDirectory.MissingMountException.class);
        try (var unchecked = DataDirectory.open(root, null)) {
            assertThatThrownBy(() -> unchecked.confirm(copy)).isInstanceOf(DataDirectory.MissingMountException.class);
        }
    }

    @Test
    void anOpenDiskNeverWritesToWhatTakesItsName() throws IOException {
        Path data = root.resolve("data");
        try (var directory = DataDirectory.open(data, null)) {
            Files.move(data, root.resolve("moved"));
            Files.createDirectory(data);

            directory.disk().create("file").close();

            assertThat(data).isEmptyDirectory();
            assertThatThrownBy(directory::check).hasMessageContaining("unmounted or replaced");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "/var/lib/keelson, /var/lib/keelson, false",
        "/var/lib/keelson, /, false",
        "/mnt/a/keelson, /keelson, false",
        "/, /, false",
        "/, /mnt/a, true",
        "/keelson, /mnt/a/keelson, true",
        "/pool/deep/down/bound, /var/lib/keelson, true"
    })
    void onlyAMountThatHasGoneMakesALocationMissing(String before, Path now, boolean missing) {
        assertThat(new KnownDisk("any", "id", before).isMissingAt(now)).isEqualTo(missing);
    }

    @ParameterizedTest
    @CsvSource({
        "auto, 1000, true, 160",
        "AUTO, 1000000000000, true, 160000000000",
        "auto, 1000000000000, false, 4294967296",
        "12.5%, 1000, false, 125",
        "1.5Gi, 1, false, 1610612736",
        "2 gb, 1, false, 2000000000",
        "0, 1, false, 0"
    })
    void aReserveIsReadAsPeopleWriteIt(String text, long capacity, boolean shared, long bytes) {
        assertThat(Reserve.parse(text).bytesOf(capacity, shared)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "100%", "much", "1Xi"})
    void anyOtherReserveIsRefused(String text) {
        assertThatThrownBy(() -> Reserve.parse(text)).hasMessageContaining("such as 10Gi");
    }

    private static KnownDisk identity(Path path, KnownDisk known) throws IOException {
        try (var directory = DataDirectory.open(path, known)) {
            directory.confirm(known);
            return directory.identity();
        }
    }
}
