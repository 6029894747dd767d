package io.keelson.agent.nbd;

import static io.keelson.agent.linux.RunningLoop.eventually;
import static io.keelson.agent.nbd.MemoryDevice.SIZE_BYTES;
import static io.keelson.agent.nbd.RawClient.BLOCK_STATUS;
import static io.keelson.agent.nbd.RawClient.DISCONNECT;
import static io.keelson.agent.nbd.RawClient.FLUSH;
import static io.keelson.agent.nbd.RawClient.READ;
import static io.keelson.agent.nbd.RawClient.TRIM;
import static io.keelson.agent.nbd.RawClient.WRITE;
import static io.keelson.agent.nbd.RawClient.bytes;
import static io.keelson.agent.nbd.RawClient.option;
import static io.keelson.agent.nbd.RawClient.request;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.engine.client.BlockDevice.Failure;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class NbdProtocolTest extends ExportFixture {
    private static final int ACK = 1;
    private static final int UNSUPPORTED = 0x80000001;
    private static final int INVALID = 0x80000003;
    private static final int UNKNOWN_EXPORT = 0x80000006;
    private static final int EINVAL = 22;

    @Test
    void aBadOptionIsRefusedAndTheHandshakeGoesOn() throws IOException {
        try (var client = new RawClient(socket).greet(3)) {
            assertThat(client.negotiate(99, bytes().writeZero(60_000))).isEqualTo(UNSUPPORTED);
            assertThat(client.negotiate(3, bytes().writeByte(0))).isEqualTo(INVALID);
            assertThat(client.negotiate(7, bytes().writeInt(-1))).isEqualTo(INVALID);
            assertThat(client.negotiate(7, bytes().writeInt(0).writeShort(9))).isEqualTo(INVALID);
            assertThat(client.negotiate(7, bytes().writeInt(1).writeByte('x').writeShort(0)))
                    .isEqualTo(UNKNOWN_EXPORT);
            assertThat(client.negotiate(9, bytes().writeInt(0).writeInt(-1))).isEqualTo(INVALID);
            assertThat(client.negotiate(10, selectAllocation())).isEqualTo(INVALID);

            assertThat(client.negotiate(7, bytes().writeZero(6))).isEqualTo(ACK);
            assertThat(client.read(0, 1)).containsExactly(0);
        }
    }

    @Test
    void anOldClientGetsItsPadding() throws IOException {
        try (var client = new RawClient(socket).greet(1).enter()) {
            assertThat(client.input.readNBytes(124)).containsOnly(0);
            assertThat(client.ask(request(0, FLUSH, 0, 0))).isZero();
        }
    }

    @Test
    void aBadRequestGetsAnErrorAndChangesNothing() throws IOException {
        try (var client = RawClient.ready(socket)) {
            assertThat(client.ask(request(0, WRITE, SIZE_BYTES - 1, 2).writeShort(-1)))
                    .isEqualTo(28);
            for (ByteBuf request : List.of(
                    request(0x80, WRITE, SIZE_BYTES - 1, 1).writeByte(1),
                    request(0, 99, 0, 1),
                    request(0, READ, 0, 0),
                    request(0, READ, -1, 2),
                    request(0, READ, Long.MAX_VALUE, 2),
                    request(0, READ, 0, 32 * MIB + 1),
                    request(0, TRIM, 1, -1),
                    request(0, BLOCK_STATUS, 0, 1))) {
                assertThat(client.ask(request)).isEqualTo(EINVAL);
            }
            assertThat(client.read(SIZE_BYTES - 1, 1)).containsExactly(0);
        }
    }

    @Test
    void inputThatCannotBeFollowedClosesOnlyItsOwnConnection() throws IOException {
        try (var bystander = RawClient.ready(socket)) {
            assertDropped(new RawClient(socket).greet(0x100), bytes());
            assertDropped(new RawClient(socket).greet(3), bytes().writeZero(16));
            assertDropped(new RawClient(socket).greet(3), option(7, bytes()).setInt(12, 1 << 20));
            assertDropped(new RawClient(socket).greet(3), option(1, bytes().writeByte('x')));
            assertDropped(RawClient.ready(socket), bytes().writeZero(28));
            assertDropped(RawClient.ready(socket), request(0, WRITE, 0, 32 * MIB + 1));

            assertThat(bystander.read(0, 1)).containsExactly(0);
        }
    }

    @Test
    void damagedConversationsBreakNothing() throws IOException {
        var random = new Random(1);
        for (int round = 0; round < 500; round++) {
            ByteBuf script = bytes().writeInt(3)
                    .writeBytes(option(8, bytes()))
                    .writeBytes(option(10, selectAllocation()))
                    .writeBytes(option(7, bytes().writeZero(6)))
                    .writeBytes(request(0, WRITE, 5, 8).writeLong(1))
                    .writeBytes(request(0, BLOCK_STATUS, 0, 9000))
                    .writeBytes(request(0, READ, 0, 9000));
            script.setByte(random.nextInt(script.writerIndex()), random.nextInt());
            try (var client = new RawClient(socket)) {
                client.send(script);
                client.channel.shutdownOutput();
                assertThat(client.input.readAllBytes()).startsWith("NBDMAGIC".getBytes(UTF_8));
            }
        }
    }

    @Test
    void structuredRepliesDescribeHolesAndErrors() throws IOException {
        try (var client = new RawClient(socket).greet(3)) {
            client.negotiate(8, bytes());
            client.negotiate(10, selectAllocation());
            client.enter().ask(request(0, WRITE, 4096, 1).writeByte(1));

            client.send(request(0, BLOCK_STATUS, 96, 4100));
            assertThat(client.chunk(5)).isEqualTo(ints(1, 4000, 3, 100, 0));
            client.send(request(8, BLOCK_STATUS, 96, 4100));
            assertThat(client.chunk(5)).isEqualTo(ints(1, 4000, 3));

            running.run(() -> device.failure = Failure.DAMAGED);
            client.send(request(4, READ, 0, 1));
            assertThat(client.chunk(0x8001).toString(UTF_8))
                    .startsWith("\0\0\0\5")
                    .endsWith("checksum");
        }
    }

    @Test
    void aLargePayloadArrivesAlignedAndACutOffOneNotAtAll() throws IOException {
        try (var client = RawClient.ready(socket)) {
            assertThat(client.ask(request(0, WRITE, 1, MIB).writeZero(MIB))).isZero();
            assertThat(running.call(() -> device.lastPayloadAddress) % 4096).isZero();

            client.send(request(0, WRITE, 0, MIB).writeLong(-1));
            client.channel.shutdownOutput();

            assertThat(client.wasDropped()).isTrue();
            assertThat(running.call(() -> device.contents.getLong(0))).isZero();
        }
    }

    @Test
    void aDisconnectWaitsForEveryRequestBeforeIt() throws IOException {
        running.run(() -> device.holding = true);
        try (var client = RawClient.ready(socket)) {
            client.sendRepeatedly(request(0, WRITE, 0, 400).writeZero(400), 400);
            client.send(request(0, DISCONNECT, 0, 0));
            client.channel.shutdownOutput();
            eventually().until(() -> running.call(device.held::size) == Budget.CONNECTION_REQUESTS);

            running.run(device::resume);

            for (int i = 0; i < 400; i++) {
                assertThat(client.reply()).isZero();
            }
            assertThat(client.wasDropped()).isTrue();
        }
    }

    @Test
    void closingTheExportSendsTheLastErrorsAndRemovesItsPrivateSocket() throws IOException {
        assertThat(Files.getPosixFilePermissions(socket)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        running.run(() -> device.holding = true);
        try (var client = RawClient.ready(socket)) {
            client.send(request(0, READ, 0, 1));
            eventually().until(() -> running.call(device.held::size) == 1);

            running.run(() -> {
                device.failure = Failure.DETACHED;
                device.resume();
                export.close();
            });

            assertThat(client.reply()).isEqualTo(108);
            assertThat(client.wasDropped()).isTrue();
            assertThat(socket).doesNotExist();
        }
    }

    @Test
    void onlyAStaleSocketIsReplaced() throws IOException {
        running.run(export::close);
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(socket))
                .close();
        Path file = Files.writeString(directory.resolve("file"), "kept");

        export = running.call(() -> server.serve(socket, device));

        RawClient.ready(socket).close();
        assertRefused(file, "not a socket");
        assertRefused(directory.resolve("x".repeat(108)), "at most 107 bytes");
        assertRefused(directory.resolve("missing/x"), "cannot listen");
        assertThat(file).hasContent("kept");
    }

    private void assertRefused(Path path, String reason) {
        assertThatThrownBy(() -> running.call(() -> server.serve(path, device))).hasMessageContaining(reason);
    }

    private static void assertDropped(RawClient client, ByteBuf message) throws IOException {
        try (client) {
            client.send(message);
            assertThat(client.wasDropped()).isTrue();
        }
    }

    private static ByteBuf selectAllocation() {
        return ints(0, 1, 15).writeBytes("base:allocation".getBytes(UTF_8));
    }

    private static ByteBuf ints(int... values) {
        ByteBuf buffer = bytes();
        for (int value : values) {
            buffer.writeInt(value);
        }
        return buffer;
    }
}
