package io.keelson.agent.nbd;

import static io.keelson.agent.linux.RunningLoop.eventually;
import static io.keelson.agent.nbd.RawClient.READ;
import static io.keelson.agent.nbd.RawClient.request;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class NbdLimitsTest extends ExportFixture {
    private final List<RawClient> clients = new ArrayList<>();

    @AfterEach
    void closeClients() throws IOException {
        for (RawClient client : clients) {
            client.close();
        }
    }

    @Test
    void clientsThatNeverReadAreHeldToTheBudgetWhileOthersAreServed() throws IOException {
        for (int i = 0; i < 4; i++) {
            connect().sendRepeatedly(request(0, READ, 0, MIB), 1000);
        }
        eventually().until(() -> running.call(() -> device.bytesRead) >= Budget.VOLUME_BYTES);

        assertThat(connect().read(0, Budget.RESERVED_BYTES)).hasSize(Budget.RESERVED_BYTES);

        int inSocketBuffers = 4 * 5 * MIB;
        assertThat(running.call(() -> device.bytesRead))
                .isLessThanOrEqualTo(Budget.VOLUME_BYTES + 5 * Budget.RESERVED_BYTES + inSocketBuffers);
        assertThat(connect().read(0, 32 * MIB)).hasSize(32 * MIB);
    }

    @Test
    void aSlowedClientLosesNothing() throws IOException {
        RawClient client = connect();
        client.sendRepeatedly(request(0, READ, 0, MIB / 4), 1000);

        for (int i = 0; i < 1000; i++) {
            assertThat(client.reply()).isZero();
            client.input.skipNBytes(MIB / 4);
        }
    }

    @Test
    void aLargeRequestThatWaitsForTheBudgetGoesOnWhenAnotherClientLeaves() throws IOException {
        RawClient stuck = connect();
        stuck.send(request(0, READ, 0, 32 * MIB));
        for (int i = 0; i < 2; i++) {
            connect().send(request(0, READ, 0, 32 * MIB));
        }
        eventually().until(() -> running.call(() -> device.bytesRead) == Budget.VOLUME_BYTES_FOR_ONLY_REQUEST);
        RawClient waiting = connect();
        waiting.send(request(0, READ, 0, 32 * MIB));
        connect().read(0, 1);
        assertThat(running.call(() -> device.bytesRead)).isEqualTo(Budget.VOLUME_BYTES_FOR_ONLY_REQUEST + 1);

        stuck.close();

        assertThat(waiting.reply()).isZero();
    }

    @Test
    void aConnectionPastTheLimitIsClosedUntilAnotherLeaves() throws IOException {
        for (int i = 0; i < Budget.VOLUME_CONNECTIONS; i++) {
            connect();
        }
        assertThat(isRefused()).isTrue();

        clients.getFirst().close();

        eventually().until(() -> !isRefused());
    }

    @Test
    void aHandshakeThatNeverEndsIsDropped() throws IOException {
        int list = 3;
        try (var client = new RawClient(socket).greet(3)) {
            for (int i = 0; i < Negotiation.MAX_OPTIONS; i++) {
                assertThat(client.negotiate(list, RawClient.bytes())).isOne();
            }

            client.send(RawClient.option(list, RawClient.bytes()));

            assertThat(client.wasDropped()).isTrue();
        }
    }

    private boolean isRefused() throws IOException {
        try (var client = new RawClient(socket)) {
            return client.wasDropped();
        }
    }

    private RawClient connect() throws IOException {
        clients.add(RawClient.ready(socket));
        return clients.getLast();
    }
}
