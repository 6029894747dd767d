package io.keelson.agent.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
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
}
