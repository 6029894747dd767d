package io.keelson.agent.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BuffersTest {
    @Test
    void shrinkingSparesEveryBufferInUse() {
        var random = new Random(1);
        var kept = new ArrayList<ByteBuf>();
        var freed = new ArrayList<ByteBuf>();
        for (int index = 0; index < 12; index++) {
            var bytes = new byte[random.nextInt(1, 9 << 20)];
            Arrays.fill(bytes, (byte) 1);
            (index % 2 == 0 ? kept : freed)
                    .add(Buffers.POOL.directBuffer(bytes.length).writeBytes(bytes));
        }
        freed.forEach(ByteBuf::release);

        Buffers.shrink();

        List<Integer> firstZeros =
                kept.stream().map(buffer -> buffer.bytesBefore((byte) 0)).toList();
        kept.forEach(ByteBuf::release);
        assertThat(firstZeros).containsOnly(-1);
    }

    @Test
    void shrinkingNeedsNoRoomForASecondChunk() throws Exception {
        Process java = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:MaxDirectMemorySize=100m",
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        ShrinkAndAllocate.class.getName())
                .redirectErrorStream(true)
                .start();

        String output = new String(java.getInputStream().readAllBytes(), UTF_8);

        assertThat(java.waitFor()).as(output).isZero();
    }

    static final class ShrinkAndAllocate {
        public static void main(String[] arguments) {
            Buffers.shrink();
            Buffers.POOL.directBuffer(32 << 20).release();
        }
    }
}
