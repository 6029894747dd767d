package io.keelson.authority.step;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Lineage.Origin;
import java.util.List;
import java.util.stream.Collectors;

/// How messages write replicas, sources and sizes.
public final class Messages {
    private static final List<String> UNITS = List.of("", "Ki", "Mi", "Gi", "Ti");

    private Messages() {}

    public static String replica(Member member) {
        return member.replica() + " on " + member.node();
    }

    public static String replicas(List<Member> members) {
        return members.stream().map(Messages::replica).collect(Collectors.joining(", "));
    }

    /// Exact, in the notation of the spec.
    public static String size(long bytes) {
        int unit = bytes <= 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, UNITS.size() - 1);
        return (bytes >> (10 * unit)) + (unit == 0 ? " bytes" : UNITS.get(unit));
    }

    public static String source(Origin origin) {
        if (origin.fromImport()) {
            return "the imported image";
        }
        return origin.snapshotName() == null ? "volume " + origin.volumeName() : "snapshot " + origin.snapshotName();
    }
}
