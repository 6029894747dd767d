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

    public static final int CMD_READ = 0;
    public static final int CMD_WRITE = 1;
    static final int CMD_DISCONNECT = 2;
    public static final int CMD_FLUSH = 3;
    static final int CMD_TRIM = 4;
    public static final int CMD_WRITE_ZEROES = 6;
    static final int CMD_BLOCK_STATUS = 7;

    private Nbd() {}
}
