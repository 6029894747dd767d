package io.keelson.agent.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.linux.RunningLoop;
import io.keelson.engine.host.Network;
import io.keelson.engine.host.Network.Lane;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BacklogTest extends NetworkFixture {
    @ParameterizedTest
    @ValueSource(ints = {1, Network.MAX_FRAME_BYTES})
    void theLinkWithTheLongestQueueEndsAtTheCapAndNoOther(int frameBytes) throws IOException {
        // Queueing that much stalls the sender, which must not pass for its death.
        TestNode c = started(new TestNode("c", key("c"), loopOfB, SilenceLimit.CEILING));
        link();
        c.knowAndWant(Map.of("a", a.peer()));
        a.knowAndWant(Map.of("b", b.peer(), "c", c.peer()));
        a.awaitEvents("+b", "+c");
        ByteBuf shared = Unpooled.buffer().writeZero(frameBytes);

        // Nothing is sent within one turn of the loop, as if the peer took nothing.
        loopOfA.run(() -> {
            a.send("c", Lane.LIVE, new byte[] {7});
            for (long sent = 0;
                    sent <= Backlogs.MAX_BYTES;
                    sent += Math.max(frameBytes, FrameQueue.PART_WEIGHT_BYTES)) {
                a.network.send("b", Lane.LIVE, List.of(shared.retainedSlice()));
            }
            assertThat(shared.refCnt()).as("references").isOne();
        });

        a.awaitEvents("+b", "+c", "-b", "+b");
        RunningLoop.eventually().until(() -> c.frames.size() == 1);
        assertThat(c.events).containsExactly("+a");
    }
}
