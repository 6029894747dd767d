package io.keelson.agent.fuse;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.nbd.Nbd;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RequestRingTest {
    private static final int MAX_DATA_BYTES = 100;

    private final RequestRing ring = new RequestRing(ByteBuffer.allocate(500));
    private final Map<Long, byte[]> unanswered = new LinkedHashMap<>();
    private final List<Long> received = new ArrayList<>();
    private final ByteBuffer wire = ByteBuffer.allocate(1000);

    @Property(tries = 200, seed = "1")
    void eachConnectionGetsEveryUnansweredRequestWholeAndOnce(@ForAll long seed) {
        new RequestRingTest().run(new Random(seed));
    }

    @Example
    void aRequestThatWaitsKeepsNoRoomForThoseAnsweredAfterIt() {
        var random = new Random(1);
        add(0, random);
        send(500);
        received.clear();

        for (long id = 1; id < 100; id++) {
            add(id, random);
            send(500);
            assertThat(received).containsExactly(id);
            answer(random);
        }
    }

    private void run(Random random) {
        for (long step = 0; step < 500; step++) {
            switch (random.nextInt(10)) {
                case 0, 1, 2 -> add(step, random);
                case 3, 4, 5, 6 -> send(random.nextInt(300));
                case 7, 8 -> answer(random);
                default -> reconnect();
            }
        }
        while (ring.hasUnsent()) {
            send(500);
        }
        assertThat(received).containsExactlyElementsOf(unanswered.keySet());
        assertThat(ring.removeAll()).map(DeviceRequest::id).containsExactlyElementsOf(unanswered.keySet());
        assertThat(ring.hasRoom(500 - Nbd.REQUEST_HEADER_BYTES)).isTrue();
    }

    private void add(long id, Random random) {
        if (ring.hasRoom(MAX_DATA_BYTES)) {
            byte[] data = new byte[random.nextInt(MAX_DATA_BYTES + 1)];
            random.nextBytes(data);
            ring.add(new DeviceRequest(id, Nbd.Command.WRITE, 0, data.length), ByteBuffer.wrap(data));
            unanswered.put(id, data);
        }
    }

    private void send(int room) {
        if (ring.hasUnsent()) {
            ByteBuffer next = ring.nextUnsent();
            int count = Math.min(room, next.remaining());
            wire.put(next.limit(count));
            ring.noteSent(count);
        }
        while (wire.position() >= Nbd.REQUEST_HEADER_BYTES
                && wire.position() >= Nbd.REQUEST_HEADER_BYTES + wire.getInt(24)) {
            long id = wire.getLong(8);
            byte[] data = new byte[wire.getInt(24)];
            wire.flip().position(Nbd.REQUEST_HEADER_BYTES).get(data).compact();
            assertThat(data).isEqualTo(unanswered.get(id));
            received.add(id);
        }
    }

    private void answer(Random random) {
        if (!received.isEmpty()) {
            long id = received.remove(random.nextInt(received.size()));
            ring.remove(ring.find(id).orElseThrow());
            unanswered.remove(id);
        }
    }

    private void reconnect() {
        ring.rewind();
        wire.clear();
        received.clear();
    }
}
