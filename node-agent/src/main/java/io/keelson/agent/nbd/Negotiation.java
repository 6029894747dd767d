package io.keelson.agent.nbd;

import static io.netty.buffer.Unpooled.EMPTY_BUFFER;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.host.DiskFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.ProtocolException;
import java.util.function.Consumer;

/// The fixed newstyle handshake of one connection.
final class Negotiation {
    static final int MAX_OPTION_BYTES = 64 << 10;
    /// Each takes system calls to answer, so a stream of them would keep the loop from every volume.
    static final int MAX_OPTIONS = 256;

    static final int ALLOCATION_CONTEXT_ID = 1;

    private static final String ALLOCATION_CONTEXT = "base:allocation";
    private static final long GREETING_MAGIC = 0x4e42444d41474943L;
    private static final long REPLY_MAGIC = 0x3e889045565a9L;
    private static final int OPTION_HEADER_BYTES = 16;
    private static final int LEGACY_PADDING_BYTES = 124;

    private static final int OPT_ABORT = 2;
    private static final int OPT_LIST = 3;
    private static final int OPT_INFO = 6;
    private static final int OPT_GO = 7;
    private static final int OPT_STRUCTURED_REPLY = 8;
    private static final int OPT_LIST_META_CONTEXT = 9;
    private static final int OPT_SET_META_CONTEXT = 10;

    private static final int REP_ACK = 1;
    private static final int REP_SERVER = 2;
    private static final int REP_INFO = 3;
    private static final int REP_META_CONTEXT = 4;
    private static final int REP_ERR_UNSUP = 0x80000001;
    private static final int REP_ERR_INVALID = 0x80000003;
    private static final int REP_ERR_UNKNOWN = 0x80000006;

    private static final int INFO_EXPORT = 0;
    private static final int INFO_NAME = 1;
    private static final int INFO_BLOCK_SIZE = 3;

    private static final int HAS_FLAGS = 1;
    private static final int SEND_TRIM = 1 << 5;
    private static final int SEND_WRITE_ZEROES = 1 << 6;
    private static final int SEND_DF = 1 << 7;
    private static final int CAN_MULTI_CONN = 1 << 8;
    private static final int SEND_FAST_ZERO = 1 << 11;

    enum Phase {
        CLIENT_FLAGS,
        OPTIONS,
        TRANSMISSION,
        ABORTED
    }

    private final BlockDevice device;
    private final Consumer<ByteBuf> output;
    private Phase phase = Phase.CLIENT_FLAGS;
    private int option;
    private int options;
    private boolean padded;
    private boolean structuredReplies;
    private boolean allocationSelected;

    Negotiation(BlockDevice device, Consumer<ByteBuf> output) {
        this.device = device;
        this.output = output;
    }

    Phase phase() {
        return phase;
    }

    boolean structuredReplies() {
        return structuredReplies;
    }

    boolean allocationSelected() {
        return allocationSelected;
    }

    void greet() {
        ByteBuf greeting = message().writeLong(GREETING_MAGIC).writeLong(Nbd.OPTION_MAGIC);
        output.accept(greeting.writeShort(Nbd.FIXED_NEWSTYLE | Nbd.NO_ZEROES));
    }

    /// Consumes and answers one message. Returns false if it has not all arrived.
    boolean consume(ByteBuf input) throws ProtocolException {
        return phase == Phase.CLIENT_FLAGS ? consumeFlags(input) : consumeOption(input);
    }

    private boolean consumeFlags(ByteBuf input) throws ProtocolException {
        if (!input.isReadable(Integer.BYTES)) {
            return false;
        }
        int flags = input.readInt();
        if ((flags & ~(Nbd.FIXED_NEWSTYLE | Nbd.NO_ZEROES)) != 0) {
            throw new ProtocolException("unknown client flags 0x" + Integer.toHexString(flags));
        }
        padded = (flags & Nbd.NO_ZEROES) == 0;
        phase = Phase.OPTIONS;
        return true;
    }

    private boolean consumeOption(ByteBuf input) throws ProtocolException {
        if (!input.isReadable(OPTION_HEADER_BYTES)) {
            return false;
        }
        ByteBuf header = input.slice();
        if (header.readLong() != Nbd.OPTION_MAGIC) {
            throw new ProtocolException("an option has the wrong magic number");
        }
        option = header.readInt();
        long length = header.readUnsignedInt();
        if (length > MAX_OPTION_BYTES) {
            throw new ProtocolException("an option has " + length + " bytes; the limit is " + MAX_OPTION_BYTES);
        }
        if (length > header.readableBytes()) {
            return false;
        }
        if (++options > MAX_OPTIONS) {
            throw new ProtocolException("the handshake has more than " + MAX_OPTIONS + " options");
        }
        try {
            answer(input.skipBytes(OPTION_HEADER_BYTES).readSlice((int) length));
        } catch (Refusal refusal) {
            reply(refusal.type, text(message(), String.valueOf(refusal.getMessage())));
        }
        return true;
    }

    private void answer(ByteBuf data) throws Refusal, ProtocolException {
        switch (option) {
            case Nbd.OPT_EXPORT_NAME -> {
                enterByName(data.toString(UTF_8));
                return;
            }
            case OPT_ABORT -> phase = Phase.ABORTED;
            case OPT_LIST -> list(data);
            case OPT_INFO, OPT_GO -> describe(data);
            case OPT_STRUCTURED_REPLY -> {
                requireWellFormed(!data.isReadable());
                structuredReplies = true;
            }
            case OPT_LIST_META_CONTEXT, OPT_SET_META_CONTEXT -> matchContexts(data);
            default -> throw new Refusal(REP_ERR_UNSUP, "option " + option + " is not supported");
        }
        reply(REP_ACK, EMPTY_BUFFER);
    }

    private void enterByName(String name) throws ProtocolException {
        if (!isServed(name)) {
            throw new ProtocolException("the client asked for another export"); // This option has no error reply.
        }
        output.accept(sizeAndFlags(message()).writeZero(padded ? LEGACY_PADDING_BYTES : 0));
        phase = Phase.TRANSMISSION;
    }

    private void list(ByteBuf data) throws Refusal {
        requireWellFormed(!data.isReadable());
        String name = device.volumeName();
        reply(REP_SERVER, text(message().writeInt(name.getBytes(UTF_8).length), name));
    }

    private void describe(ByteBuf data) throws Refusal {
        String name = readString(data);
        requireWellFormed(data.isReadable(Short.BYTES));
        requireWellFormed(data.readUnsignedShort() * Short.BYTES == data.readableBytes());
        requireServed(name);
        reply(REP_INFO, sizeAndFlags(message().writeShort(INFO_EXPORT)));
        reply(REP_INFO, text(message().writeShort(INFO_NAME), device.volumeName()));
        ByteBuf sizes = message().writeShort(INFO_BLOCK_SIZE).writeInt(1);
        reply(REP_INFO, sizes.writeInt(DiskFile.PAGE_BYTES).writeInt(BlockDevice.MAX_TRANSFER_BYTES));
        if (option == OPT_GO) {
            phase = Phase.TRANSMISSION;
        }
    }

    private void matchContexts(ByteBuf data) throws Refusal {
        boolean selecting = option == OPT_SET_META_CONTEXT;
        if (selecting) {
            allocationSelected = false; // Even a refused selection replaces the last.
            if (!structuredReplies) {
                throw new Refusal(REP_ERR_INVALID, "negotiate structured replies before selecting a context");
            }
        }
        String name = readString(data);
        long queries = readCount(data);
        boolean matched = !selecting && queries == 0;
        for (long i = 0; i < queries; i++) {
            String query = readString(data);
            matched |= query.equals(ALLOCATION_CONTEXT) || (!selecting && query.equals("base:"));
        }
        requireWellFormed(!data.isReadable());
        requireServed(name);
        if (matched) {
            allocationSelected |= selecting;
            int id = selecting ? ALLOCATION_CONTEXT_ID : 0;
            reply(REP_META_CONTEXT, text(message().writeInt(id), ALLOCATION_CONTEXT));
        }
    }

    private ByteBuf sizeAndFlags(ByteBuf message) {
        int commands = Nbd.SEND_FLUSH | SEND_TRIM | SEND_WRITE_ZEROES;
        int commandFlags = Nbd.SEND_FUA | SEND_FAST_ZERO | (structuredReplies ? SEND_DF : 0);
        return message.writeLong(device.sizeBytes()).writeShort(HAS_FLAGS | CAN_MULTI_CONN | commands | commandFlags);
    }

    private boolean isServed(String name) {
        return name.isEmpty() || name.equals(device.volumeName());
    }

    private void requireServed(String name) throws Refusal {
        if (!isServed(name)) {
            throw new Refusal(REP_ERR_UNKNOWN, "this socket serves only the volume " + device.volumeName());
        }
    }

    private void reply(int type, ByteBuf data) {
        ByteBuf header = message().writeLong(REPLY_MAGIC).writeInt(option).writeInt(type);
        output.accept(header.writeInt(data.readableBytes()).writeBytes(data));
    }

    private static String readString(ByteBuf data) throws Refusal {
        long length = readCount(data);
        requireWellFormed(length <= data.readableBytes());
        return data.readSlice((int) length).toString(UTF_8);
    }

    private static long readCount(ByteBuf data) throws Refusal {
        requireWellFormed(data.isReadable(Integer.BYTES));
        return data.readUnsignedInt();
    }

    private static void requireWellFormed(boolean condition) throws Refusal {
        if (!condition) {
            throw new Refusal(REP_ERR_INVALID, "the option's length does not match its contents");
        }
    }

    private static ByteBuf message() {
        return Unpooled.buffer();
    }

    private static ByteBuf text(ByteBuf message, String text) {
        return message.writeBytes(text.getBytes(UTF_8));
    }

    /// An option fails, and the handshake goes on.
    private static final class Refusal extends Exception {
        final int type;

        Refusal(int type, String message) {
            super(message, null, false, false);
            this.type = type;
        }
    }
}
