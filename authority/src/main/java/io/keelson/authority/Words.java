package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import java.util.List;
import java.util.stream.Collectors;

/// How messages write replicas and sizes.
final class Words {
    private static final List<String> UNITS = List.of("", "Ki", "Mi", "Gi", "Ti");

    private Words() {}

    static String replica(Member member) {
        return member.replica() + " on " + member.node();
    }

    static String replicas(List<Member> members) {
        return members.stream().map(Words::replica).collect(Collectors.joining(", "));
    }

    /// Exact, in the notation of the spec.
    static String size(long bytes) {
        int unit = bytes <= 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, UNITS.size() - 1);
        return (bytes >> (10 * unit)) + (unit == 0 ? " bytes" : UNITS.get(unit));
    }
}
