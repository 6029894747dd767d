package io.keelson.agent.linux;

import static io.keelson.agent.linux.RunningLoop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import org.junit.jupiter.api.Test;

class MemoryGaugeTest {
    @Test
    void memoryIsShortOnlyWhileTheBuffersAreHeld() {
        var gauge = new MemoryGauge(RunningLoop.pooledBytes() + (4 << 20));
        assertThat(gauge.isShort(System.nanoTime())).isFalse();

        ByteBuf held = Buffers.POOL.directBuffer(8 << 20);
        eventually().until(() -> gauge.isShort(System.nanoTime()));

        held.release();
        eventually().until(() -> !gauge.isShort(System.nanoTime()));
    }
}
