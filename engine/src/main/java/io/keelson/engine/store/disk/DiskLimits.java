package io.keelson.engine.store.disk;

/// How much of a filesystem the stores leave alone.
///
/// @param reserveBytes with less than this free, the disk is full
/// @param marginBytes a full disk has room again once this much is free beyond the reserve
/// @param reserveFileBytes held in a file, for the day that another program takes the reserve
public record DiskLimits(long capacityBytes, long reserveBytes, long marginBytes, long reserveFileBytes) {
    public static final DiskLimits NONE = new DiskLimits(Long.MAX_VALUE, 0, 0, 0);

    private static final long MAX_MARGIN_BYTES = 256L << 20;
    private static final long MAX_RESERVE_FILE_BYTES = 64L << 20;

    public static DiskLimits of(long capacityBytes, long reserveBytes) {
        long marginBytes = Math.min(capacityBytes / 50, MAX_MARGIN_BYTES);
        long reserveFileBytes = Math.min(capacityBytes / 10, MAX_RESERVE_FILE_BYTES);
        return new DiskLimits(capacityBytes, reserveBytes, marginBytes, reserveFileBytes);
    }
}
