package io.keelson.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageTargetTest {
    @TempDir
    Path directory;

    private Path file() {
        return directory.resolve("my disk.img");
    }

    private ImageTarget halfWritten(boolean overwrite) throws IOException {
        var target = ImageTarget.open(file().toString(), overwrite);
        target.begin(ImageSegment.BYTES);
        target.write(
                ImageSegment.pack(0, ByteBuffer.allocate(ImageSegment.BYTES).put(5000, (byte) 7)));
        return target;
    }

    @Test
    void aFileHasItsNameOnlyOnceItIsWhole() throws IOException {
        Files.writeString(directory.resolve(".my disk.img.keelson-partial"), "left by a killed run");
        try (ImageTarget target = halfWritten(false)) {
            assertThat(file()).doesNotExist();
            target.finish(ImageSegment.BYTES);
        }

        assertThat(file())
                .hasBinaryContent(ByteBuffer.allocate(ImageSegment.BYTES)
                        .put(5000, (byte) 7)
                        .array());
        assertThat(directory.toFile().list()).hasSize(1);
    }

    @Test
    void longAndShortRunsAndHolesLandInTheirPlaces() throws IOException {
        var random = new SplittableRandom(1);
        var image = new byte[24 * ImageSegment.BYTES];
        for (int offset = 0; offset < 22 * ImageSegment.BYTES; ) {
            var run = new byte[ImageSegment.BLOCK_BYTES << random.nextInt(9)];
            random.nextBytes(run);
            System.arraycopy(run, 0, image, offset, run.length);
            offset += run.length + random.nextInt(3) * ImageSegment.BLOCK_BYTES;
        }
        try (ImageTarget target = ImageTarget.open(file().toString(), false)) {
            for (int offset = 0; offset < image.length; offset += ImageSegment.BYTES) {
                var blocks = ByteBuffer.allocate(ImageSegment.BYTES).put(0, image, offset, ImageSegment.BYTES);
                target.write(ImageSegment.pack(offset / ImageSegment.BLOCK_BYTES, blocks));
            }
            target.finish(image.length);
        }

        assertThat(ByteBuffer.wrap(Files.readAllBytes(file())).mismatch(ByteBuffer.wrap(image)))
                .isEqualTo(-1);
    }

    @Test
    void anUnfinishedOneLeavesWhatWasThere() throws IOException {
        Files.writeString(file(), "old");

        halfWritten(true).close();

        assertThat(file()).hasContent("old");
        assertThat(directory.toFile().list()).hasSize(1);
    }

    @Test
    void aFileIsNotOverwrittenEvenIfItAppearsMeanwhile() throws IOException {
        try (ImageTarget target = halfWritten(false)) {
            Files.writeString(file(), "precious");

            assertThatThrownBy(() -> target.finish(ImageSegment.BYTES))
                    .isInstanceOf(ImageTarget.RefusedException.class);
        }
        assertThatThrownBy(() -> halfWritten(false)).hasMessageContaining("--overwrite");
        assertThat(file()).hasContent("precious");
    }
}
