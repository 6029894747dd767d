package io.keelson.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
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
        target.begin(Stretch.BYTES);
        target.write(Stretch.pack(0, ByteBuffer.allocate(Stretch.BYTES).put(5000, (byte) 7)));
        return target;
    }

    @Test
    void aFileHasItsNameOnlyOnceItIsWhole() throws IOException {
        Files.writeString(directory.resolve(".my disk.img.keelson-partial"), "left by a killed run");
        try (ImageTarget target = halfWritten(false)) {
            assertThat(file()).doesNotExist();
            target.finish(Stretch.BYTES);
        }

        assertThat(file())
                .hasBinaryContent(
                        ByteBuffer.allocate(Stretch.BYTES).put(5000, (byte) 7).array());
        assertThat(directory.toFile().list()).hasSize(1);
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

            assertThatThrownBy(() -> target.finish(Stretch.BYTES)).isInstanceOf(ImageTarget.RefusedException.class);
        }
        assertThatThrownBy(() -> halfWritten(false)).hasMessageContaining("--overwrite");
        assertThat(file()).hasContent("precious");
    }
}
