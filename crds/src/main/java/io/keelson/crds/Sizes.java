package io.keelson.crds;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;

/// Byte counts for people.
public final class Sizes {
    private static final List<String> UNITS = List.of("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei");

    private Sizes() {}

    /// Writes a count as Kubernetes would read it, to one decimal: `1.5Gi`.
    public static String format(long bytes) {
        int unit = bytes <= 0 ? 0 : (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
        return BigDecimal.valueOf(bytes)
                        .divide(BigDecimal.valueOf(1L << (10 * unit)), 1, RoundingMode.HALF_UP)
                        .stripTrailingZeros()
                        .toPlainString()
                + UNITS.get(unit);
    }
}
