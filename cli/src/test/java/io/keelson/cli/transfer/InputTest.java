package io.keelson.cli.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.transfer.ImageSegment;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class InputTest {
    @TempDir
    Path directory;

    private Optional<String> refusal(Path file) throws IOException {
        try (var source = ImageSource.open(file.toString(), Long.MAX_VALUE)) {
            return ImageFormats.refusal(source.head(), source.trailer(), file.toString(), "data");
        }
    }

    private void run(String script) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-ec", script)
                        .directory(directory.toFile())
                        .start()
                        .waitFor())
                .as(script)
                .isZero();
    }

    @Test
    void whatRealToolsPackIsRefusedWithTheCommandThatUnpacksIt() throws IOException, InterruptedException {
        run(
                "seq 100000 >raw; truncate -s 1M raw; gzip -c raw >gzip; tar -cf tar raw; qemu-img convert -O vpc -o subformat=fixed raw fixed");
        for (String format : List.of("qcow", "qcow2", "qed", "vmdk", "vhdx", "vpc", "vdi", "parallels")) {
            run("qemu-img convert -O %1$s raw %1$s".formatted(format));

            assertThat(refusal(directory.resolve(format)).orElseThrow())
                    .contains("qemu-img convert -f " + format + " -O raw");
        }
        assertThat(refusal(directory.resolve("fixed")).orElseThrow()).contains("-f vpc");
        assertThat(refusal(directory.resolve("gzip")).orElseThrow())
                .contains("gzip -dc", "| kubectl keelson import - data");
        assertThat(refusal(directory.resolve("tar")).orElseThrow()).contains("tar -xf");
        assertThat(refusal(directory.resolve("raw"))).isEmpty();
    }

    @Test
    void aFileNameStaysOneWordAndNoOption() {
        assertThat(ImageFormats.refusal(
                                ISO_8859_1.encode("\3757zXZ\0"), ByteBuffer.allocate(0), "-it's $(id).xz", "data")
                        .orElseThrow())
                .contains("xz -dc './-it'\\''s $(id).xz' |");
    }

    /// Reading its zeros would take hours.
    @Test
    @Timeout(60)
    void theHolesOfAHugeFileAreNotRead() throws IOException {
        Path file = directory.resolve("sparse");
        try (var out = new RandomAccessFile(file.toFile(), "rw")) {
            out.setLength(4L << 40);
            out.seek((1L << 40) + 5000);
            out.write(1);
        }
        var blocks = new ArrayList<Long>();
        try (var source = ImageSource.open(file.toString(), Long.MAX_VALUE)) {
            var buffer = ByteBuffer.allocateDirect(ImageSegment.BYTES);
            for (var next = source.next(buffer); next.isPresent(); next = source.next(buffer)) {
                blocks.add(next.get().firstBlock() + next.get().present().nextSetBit(0));
            }
            source.requireUnchanged();

            assertThat(source.position()).isEqualTo(4L << 40);
        }
        assertThat(blocks).containsExactly((1L << 28) + 1);
    }

    @Test
    void aFileThatChangesWhileItIsReadIsNoImage() throws IOException {
        Path file = Files.writeString(directory.resolve("growing"), "first");
        try (var source = ImageSource.open(file.toString(), Long.MAX_VALUE)) {
            assertThat(source.next(ByteBuffer.allocate(ImageSegment.BYTES))).isPresent();
            Files.writeString(file, "second");

            assertThatThrownBy(source::requireUnchanged).hasMessageContaining("changed");
        }
    }

    @Test
    void ext4AndXfsAreRecognisedWithTheirSizes() throws IOException, InterruptedException {
        run(
                "PATH=$PATH:/usr/sbin; truncate -s 300M xfs; truncate -s 16M ext4 ext2; mkfs.xfs -s size=512 xfs; mkfs.ext4 -b 4096 ext4; mkfs.ext2 ext2");
        var found = new ArrayList<Superblock>();
        for (String name : List.of("xfs", "ext4", "ext2")) {
            try (var source = ImageSource.open(directory.resolve(name).toString(), Long.MAX_VALUE)) {
                Superblock.in(source.head()).ifPresent(found::add);
            }
        }
        assertThat(found)
                .containsExactly(new Superblock("xfs", 300 << 20, 512), new Superblock("ext4", 16 << 20, 4096));
        assertThatThrownBy(found.getFirst()::mountableType).hasMessageContaining("mkfs.xfs -s size=4096");
        assertThat(found.getLast().mountableType()).isEqualTo("ext4");
    }

    @Test
    void sizesAreReadAsPeopleWriteThem() {
        var sizes = new Import.SizeText();

        assertThat(List.of("1G", "1gb", "1.5Gi", "1.5 GiB", "500m", "4096", "16Ti").stream()
                        .map(sizes::convert))
                .containsExactly(1_000_000_000L, 1_000_000_000L, 3L << 29, 3L << 29, 500_000_000L, 4096L, 16L << 40);
        for (String bad : List.of("", "0", "-1G", "17Ti", "1e9", "big")) {
            assertThatThrownBy(() -> sizes.convert(bad)).hasMessageContaining("Ti");
        }
    }
}
