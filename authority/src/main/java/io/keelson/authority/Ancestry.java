package io.keelson.authority;

import java.util.HexFormat;
import java.util.Optional;

/// Tells an authority that follows from another from one that only has a higher revision. After a restore of etcd,
/// an operator may give out revisions that were given out before (A9).
///
/// @param stamps a random stamp of 8 characters for each of the latest revisions, oldest first
/// @param ledEpoch the latest epoch for which a primary was named
public record Ancestry(String stamps, long ledEpoch) {
    public static final Ancestry NONE = new Ancestry("", 0);

    /// How many stamps are kept.
    public static final int DEPTH = 32;

    private static final int STAMP_LENGTH = 8;

    /// Whether `later` is `earlier`, or was made from it. Where the stamps do not reach, the counters decide.
    public static boolean follows(Authority later, Authority earlier) {
        long distance = later.revision() - earlier.revision();
        if (distance < 0
                || later.epoch() < earlier.epoch()
                || later.membershipVersion() < earlier.membershipVersion()) {
            return false;
        }
        Optional<String> own = earlier.memory().ancestry().stampBack(0);
        Optional<String> remembered = later.memory().ancestry().stampBack(distance);
        return own.isEmpty() || remembered.isEmpty() || own.equals(remembered);
    }

    /// The ancestry of the revision that is `distance` after this one's. A gap cannot be stamped, so it begins anew.
    public Ancestry after(long distance, int stamp, long led) {
        String kept = distance == 1 ? stamps.substring(Math.max(0, stamps.length() - (DEPTH - 1) * STAMP_LENGTH)) : "";
        return new Ancestry(kept + HexFormat.of().toHexDigits(stamp), Math.max(ledEpoch, led));
    }

    private Optional<String> stampBack(long distance) {
        if (distance >= stamps.length() / STAMP_LENGTH) {
            return Optional.empty();
        }
        int end = stamps.length() - (int) distance * STAMP_LENGTH;
        return Optional.of(stamps.substring(end - STAMP_LENGTH, end));
    }
}
