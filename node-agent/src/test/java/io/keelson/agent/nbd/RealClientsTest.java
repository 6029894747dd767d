package io.keelson.agent.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RealClientsTest extends ExportFixture {
    @Test
    void nbdinfoSeesTheExportAndItsAbilities() throws Exception {
        assertThat(run("nbdinfo", "--list", export.uri()))
                .contains("newstyle-fixed", "structured", "export=\"demo\"", "67108864", "base:allocation")
                .contains("can_df: true", "can_fast_zero: true", "can_flush: true", "can_fua: true")
                .contains("can_multi_conn: true", "can_trim: true", "can_zero: true", "is_read_only: false")
                .contains("block_size_minimum: 1", "block_size_preferred: 4096", "block_size_maximum: 33554432");
    }

    @Test
    void anImageGoesInAndOutUnchangedWithItsHoles() throws Exception {
        byte[] image = new byte[MemoryDevice.SIZE_BYTES];
        new Random(1).nextBytes(image);
        Arrays.fill(image, 8 * MIB, 56 * MIB, (byte) 0);
        String source = Files.write(directory.resolve("source"), image).toString();
        Path copy = directory.resolve("copy");

        run("qemu-img", "convert", "-n", "-f", "raw", "-O", "raw", source, export.uri());
        run("nbdcopy", export.uri(), copy.toString());
        assertThat(Files.mismatch(copy, Path.of(source))).isEqualTo(-1);
        assertThat(run("nbdinfo", "--map", export.uri())).containsPattern("8388608 +50331648 +3 +hole,zero");

        run("qemu-io", "-f", "raw", "-c", "write -P 1 0 32M", export.uri());
        run("nbdcopy", source, export.uri());
        assertThat(run("qemu-img", "compare", "-f", "raw", "-F", "raw", source, export.uri()))
                .contains("identical");
    }

    @Test
    void anyOffsetAndLengthWillDo() throws Exception {
        for (String command : new String[] {
            "write -f -P 7 1 32M",
            "read -P 7 1 32M",
            "write -z 5 9001",
            "write -z -u -n 20000 3",
            "discard 1M 1M",
            "flush",
            "read -P 0 5 9001",
            "read -P 7 9006 10994",
            "read -P 0 20000 3",
            "read -P 0 1M 1M"
        }) {
            assertThat(run("qemu-io", "-f", "raw", "-d", "unmap", "-c", command, export.uri()))
                    .doesNotContain("failed");
        }
    }

    @Test
    void fioVerifiesMixedSizesOnSeveralConnections() throws Exception {
        String job = """
                [verify]
                ioengine=nbd
                uri=${URI}
                rw=randwrite
                bsrange=512-256k
                iodepth=32
                numjobs=4
                size=16m
                offset_increment=16m
                verify=crc32c
                verify_fatal=1
                group_reporting
                """;

        assertThat(run("fio", Files.writeString(directory.resolve("job"), job).toString()))
                .contains("err= 0", "READ:");
    }

    private String run(String... command) throws IOException, InterruptedException {
        var builder = new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true);
        builder.environment().put("URI", export.uri());
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
