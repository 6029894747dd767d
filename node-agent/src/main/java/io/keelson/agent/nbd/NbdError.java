package io.keelson.agent.nbd;

/// Why a request failed, with the protocol's number for it. Only structured replies carry the message.
enum NbdError {
    DAMAGED(5, "a block failed its checksum"),
    UNKNOWN_COMMAND(22, "the command is not supported"),
    UNKNOWN_FLAG(22, "the command does not take that flag"),
    BAD_LENGTH(22, "a request needs at least 1 byte, and a read takes at most 32 MiB"),
    PAST_END(22, "the range goes past the end of the volume"),
    NO_CONTEXT(22, "select the context base:allocation before asking for block status"),
    WRITE_PAST_END(28, "the write goes past the end of the volume"),
    DETACHED(108, "the volume was detached from this node");

    final int code;
    final String message;

    NbdError(int code, String message) {
        this.code = code;
        this.message = message;
    }
}
