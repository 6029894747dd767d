package io.keelson.agent.transport;

import static io.keelson.agent.linux.RunningLoop.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.keelson.agent.transfer.Grant;
import io.keelson.agent.transfer.TransferPort;
import io.keelson.engine.host.Network;
import io.keelson.engine.host.Network.Lane;
import io.keelson.transfer.Frame;
import io.keelson.transfer.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/// The strangers here use the JDK's TLS, so the transport is also checked against another implementation.
class TrustTest extends NetworkFixture {
    private final List<Socket> sockets = new ArrayList<>();

    @AfterEach
    void closeSockets() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    @Test
    void aKeyIsPrivateAndKept() throws IOException {
        Path file = directory.resolve("a");

        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(key("a").fingerprint())
                .matches("sha256:[0-9a-f]{64}")
                .isEqualTo(a.key.fingerprint())
                .isNotEqualTo(b.key.fingerprint());

        Files.writeString(file, Files.readString(file).substring(0, 100));
        assertThatIOException().isThrownBy(() -> key("a")).withMessageContaining("not a valid node key");
    }

    @Test
    void theRightKeyGetsALinkWhichAnOversizeFrameEnds() throws IOException {
        b.knowAndWant(Map.of("a", a.peer()));
        SSLSocket live = greet(a.key, "TLSv1.3", Lane.LIVE);
        greet(a.key, "TLSv1.3", Lane.BULK);
        b.awaitEvents("+a");

        send(live, Unpooled.buffer().writeInt(1).writeByte(7).writeInt(Network.MAX_FRAME_BYTES + 1));

        b.awaitEvents("+a", "-a");
        assertThat(b.frames).containsExactly(new byte[] {7});
    }

    @Test
    void noKeyAnUnknownKeyAnotherNodesKeyAndOldTlsAreAllRefused() throws IOException {
        b.knowAndWant(Map.of("a", a.peer(), "c", new Peer(a.address, key("c").fingerprint())));

        assertNoLink(null, "TLSv1.3");
        assertNoLink(key("stranger"), "TLSv1.3");
        assertNoLink(key("c"), "TLSv1.3");
        assertNoLink(a.key, "TLSv1.2");
    }

    @Test
    void aDialerRefusesAnotherNodeAtTheAddress() throws IOException {
        TestNode c = started(new TestNode("c", key("c"), loopOfB));
        c.knowAndWant(Map.of("a", a.peer()));
        Peer nowhere = new Peer(b.address, c.key.fingerprint());

        a.knowAndWant(Map.of("b", new Peer(c.address, b.key.fingerprint()), "c", nowhere));

        eventually().during(Duration.ofSeconds(1)).until(() -> a.events.isEmpty() && c.events.isEmpty());
        link();
    }

    @Test
    void aKeyThatLeavesTheDirectoryLosesItsLink() {
        link();

        loopOfB.run(() -> b.network.directory(Map.of()));

        b.awaitEvents("+a", "-a");
        a.awaitEvents("+b", "-b");
    }

    @Test
    void aLargeFrameIsRefusedAtItsLengthUntilTheGreeting() throws IOException {
        b.knowAndWant(Map.of("a", a.peer()));
        SSLSocket socket = secure(a.key, "TLSv1.3");
        socket.setSoTimeout((int) PendingConnections.GREETING_TIME.toMillis() - 500);

        send(socket, Unpooled.buffer().writeInt(Network.MAX_FRAME_BYTES));

        assertThat(socket.getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void plaintextIsDropped() throws IOException {
        Socket socket = connect();

        socket.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));

        assertThat(socket.getInputStream().readAllBytes()).hasSizeLessThan(8); // At most an alert.
    }

    @Test
    void idleConnectionsAreDroppedAndKeepNoPeerOut() throws IOException {
        for (int i = 0; i < PendingConnections.MAX_CONNECTIONS + 10; i++) {
            connect();
        }

        link();

        for (Socket socket : sockets) {
            assertThat(socket.getInputStream().read()).isEqualTo(-1);
        }
        assertThat(b.events).containsExactly("+a");
    }

    @Test
    void aTransfersKeyOpensThatTransferAloneAndOnlyWhileItLasts() throws IOException {
        NodeKey granted = key("granted");
        NodeKey other = key("other");
        var port = new TransferPort(loopOfB.loop, _ -> List.of());
        b.knowAndWant(Map.of("a", a.peer()));
        loopOfB.run(() -> {
            b.network.serveTransfers(port);
            port.grant(new Grant("out", granted.fingerprint(), "demo", "id", null, false));
            port.grant(new Grant("another", other.fingerprint(), "demo", "id", null, false));
        });
        SSLSocket admitted = secure(granted, "TLSv1.3");

        assertThat(open(admitted)).hasValue(new Frame.Refused("it does not have the snapshot yet", false));
        for (NodeKey key : List.of(other, a.key, key("stranger"))) {
            assertThat(open(secure(key, "TLSv1.3"))).isEmpty();
        }
        assertNoLink(granted, "TLSv1.3");

        loopOfB.run(() -> port.revoke("out"));

        assertThat(admitted.getInputStream().read()).isEqualTo(-1);
        assertThat(open(secure(granted, "TLSv1.3"))).isEmpty();
    }

    /// Asks for the transfer `out`, and returns the answer unless the connection is closed.
    private static Optional<Frame> open(SSLSocket socket) {
        ByteBuffer greeting = Wire.head(new Frame.Open("out"));
        try {
            send(socket, Unpooled.buffer().writeInt(greeting.remaining()).writeBytes(greeting));
            var in = new DataInputStream(socket.getInputStream());
            return Optional.of(Wire.decode(ByteBuffer.wrap(in.readNBytes(in.readInt()))));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private void assertNoLink(NodeKey key, String protocol) {
        int firstByte;
        try {
            greet(key, protocol, Lane.LIVE);
            firstByte = greet(key, protocol, Lane.BULK).getInputStream().read();
        } catch (IOException _) {
            firstByte = -1;
        }
        assertThat(firstByte).isEqualTo(-1);
        assertThat(b.events).isEmpty();
    }

    /// Claims to be `a`.
    private SSLSocket greet(NodeKey key, String protocol, Lane lane) throws IOException {
        SSLSocket socket = secure(key, protocol);
        ByteBuf hello = new Hello(lane, 1, "a").encode();
        send(socket, Unpooled.buffer().writeInt(hello.readableBytes()).writeBytes(hello));
        return socket;
    }

    private SSLSocket secure(NodeKey key, String protocol) throws IOException {
        var builder = SslContextBuilder.forClient().sslProvider(SslProvider.JDK).trustManager(b.key.certificate());
        if (key != null) {
            builder.keyManager(key.privateKey(), key.certificate());
        }
        var factory = ((JdkSslContext) builder.build()).context().getSocketFactory();
        var socket = (SSLSocket) factory.createSocket(connect(), null, b.address.getPort(), true);
        socket.setEnabledProtocols(new String[] {protocol});
        return socket;
    }

    private Socket connect() throws IOException {
        sockets.add(new Socket(b.address.getAddress(), b.address.getPort()));
        return sockets.getLast();
    }

    private static void send(Socket socket, ByteBuf bytes) throws IOException {
        socket.getOutputStream().write(ByteBufUtil.getBytes(bytes));
    }
}
