package io.keelson.agent.nbd;

import static io.keelson.agent.nbd.RawClient.bytes;
import static io.keelson.agent.nbd.RawClient.option;
import static io.keelson.agent.nbd.RawClient.request;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.linux.RunningLoop;
import io.keelson.engine.fuzz.Choices;
import io.keelson.engine.fuzz.Target;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/// Sends the input to the real server, on a socket of its own: as a whole session, or as the requests after a good
/// handshake. Those must do to the volume, and be answered, exactly as [NbdModel] says. Every connection must end,
/// and give back its buffers.
public final class NbdTarget implements Target {
    private static final int SIZE_BYTES = 64 << 10;
    private static final int HANDSHAKE_REPLY_BYTES = 28;

    private final RunningLoop running = new RunningLoop();
    private final MemoryDevice device = new MemoryDevice(SIZE_BYTES);
    private final Semaphore ended = new Semaphore(0);
    private final NbdExport export = running.call(() -> {
        Path socket = Files.createTempDirectory("keelson-fuzz").resolve("nbd");
        NbdExport served = new NbdServer(running.loop).serve(socket, device);
        served.whenUnused(ended::release);
        return served;
    });

    @Override
    public void check(byte[] input) throws IOException, InterruptedException {
        var choices = new Choices(input);
        boolean negotiates = choices.below(2) == 0;
        byte[] sent = choices.rest();
        running.run(device::erase);
        if (negotiates) {
            converse(Unpooled.wrappedBuffer(sent));
        } else {
            ByteBuf replies =
                    converse(bytes().writeInt(3).writeBytes(option(1, bytes())).writeBytes(sent));
            var model = new NbdModel(
                    SIZE_BYTES, replies.skipBytes(Math.min(HANDSHAKE_REPLY_BYTES, replies.readableBytes())));
            assertThat(device.contents.array()).as("the volume").isEqualTo(model.run(Unpooled.wrappedBuffer(sent)));
        }
        running.run(() -> {}); // The connection lets go of its inbox a turn later.
        running.assertUnharmed();
    }

    @Override
    public List<byte[]> seeds() {
        ByteBuf requests = bytes().writeBytes(request(1, RawClient.WRITE, 5, 3)).writeMedium(0x010203);
        for (int type : new int[] {RawClient.READ, RawClient.FLUSH, RawClient.TRIM, 6, RawClient.BLOCK_STATUS, 2}) {
            requests.writeBytes(request(0, type, 0, 8192));
        }
        ByteBuf context = bytes().writeInt(0).writeInt(1).writeInt(15).writeBytes("base:allocation".getBytes(UTF_8));
        ByteBuf session = bytes().writeByte(0).writeInt(3);
        session.writeBytes(option(3, bytes())).writeBytes(option(8, bytes()));
        session.writeBytes(option(9, context.copy())).writeBytes(option(10, context));
        session.writeBytes(option(7, bytes().writeInt(0).writeShort(0))).writeBytes(requests.copy());
        return List.of(
                ByteBufUtil.getBytes(session),
                ByteBufUtil.getBytes(bytes().writeByte(1).writeBytes(requests)));
    }

    @Override
    public void close() {
        running.run(export::close);
        running.loop.close();
        export.path().getParent().toFile().delete();
    }

    /// Returns all that the server said. The input fits the socket's buffer, so it can be sent before any is read.
    private ByteBuf converse(ByteBuf sent) throws IOException, InterruptedException {
        ByteBuf replies = bytes();
        try (var client = new RawClient(export.path())) {
            client.send(sent);
            client.channel.shutdownOutput();
            for (var read = ByteBuffer.allocate(SIZE_BYTES); client.channel.read(read.clear()) >= 0; ) {
                replies.writeBytes(read.flip());
            }
        } catch (SocketException _) {
            // Reset, since the server left input unread.
        }
        assertThat(ended.tryAcquire(RunningLoop.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                .as("the connection ends")
                .isTrue();
        return replies;
    }
}
