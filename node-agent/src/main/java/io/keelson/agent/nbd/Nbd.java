package io.keelson.agent.nbd;

/// The numbers of the NBD protocol that both the server and the clients behind block devices need.
public final class Nbd {
    static final long OPTION_MAGIC = 0x49484156454f5054L;
    static final int FIXED_NEWSTYLE = 1;
    static final int NO_ZEROES = 2;
    static final int OPT_EXPORT_NAME = 1;
    public static final int SEND_FLUSH = 1 << 2;
    public static final int SEND_FUA = 1 << 3;

    public static final int REQUEST_MAGIC = 0x25609513;
    public static final int REQUEST_HEADER_BYTES = 28;
    public static final int SIMPLE_REPLY_MAGIC = 0x67446698;

    private static final int FUA = 1;
    private static final int NO_HOLE = 1 << 1;
    private static final int DF = 1 << 2;
    static final int REQ_ONE = 1 << 3;
    private static final int FAST_ZERO = 1 << 4;

    private Nbd() {}

    /// What a request asks for, with the protocol's number for it and the flags that it takes.
    ///
    /// Of the flags only `REQ_ONE` changes anything: every write is durable, every read is one chunk, zeroing is
    /// always fast, and space set aside would promise nothing in a store that copies on write.
    public enum Command {
        READ(0, DF),
        WRITE(1, 0),
        DISCONNECT(2, 0),
        FLUSH(3, 0),
        TRIM(4, 0),
        WRITE_ZEROES(6, NO_HOLE | FAST_ZERO),
        BLOCK_STATUS(7, REQ_ONE),
        UNKNOWN(-1, 0);

        private static final Command[] ALL = values();

        public final int type;
        final int allowedFlags;

        Command(int type, int ownFlags) {
            this.type = type;
            this.allowedFlags = ownFlags | FUA;
        }

        static Command of(int type) {
            for (Command command : ALL) {
                if (command.type == type) {
                    return command;
                }
            }
            return UNKNOWN;
        }
    }
}
