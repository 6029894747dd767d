package io.keelson.transfer;

/// The end of a stopped replica's log, which it does not know to be committed.
///
/// @param bytes what those records write or zero
/// @param torn the last group of records was half written, and is gone
public record UncommittedTail(long records, long bytes, boolean torn) {
    public static final UncommittedTail NONE = new UncommittedTail(0, 0, false);

    public String describe(boolean included) {
        String dropped = torn ? " The last write to its log was torn, and cannot be read." : "";
        if (records == 0) {
            return "The replica has no uncommitted tail." + dropped;
        }
        String fate = included ? "It is in the image." : "It is left out; --include-uncommitted adds it.";
        return "The replica has an uncommitted tail of %d %s (%d bytes), which may or may not have been acknowledged. %s%s"
                .formatted(records, records == 1 ? "record" : "records", bytes, fate, dropped);
    }
}
