package io.keelson.kube.objects;

import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;

/// Byte counts for people.
public final class Sizes {
    private static final List<String> UNITS = List.of("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei");

    private Sizes() {}

    /// In the largest unit that divides it.
    public static Quantity exact(long bytes) {
        int unit = Math.min(Long.numberOfTrailingZeros(bytes) / 10, 4);
        return new Quantity(Long.toString(bytes >> (10 * unit)), UNITS.get(unit));
    }

    /// Writes a count as Kubernetes would read it, to one decimal: `1.5Gi`.
    public static String format(long bytes) {
        int unit = bytes <= 0 ? 0 : (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
        var unitBytes = BigDecimal.valueOf(1L << (10 * unit));
        BigDecimal count = BigDecimal.valueOf(bytes).divide(unitBytes, 1, RoundingMode.HALF_UP);
        return count.stripTrailingZeros().toPlainString() + UNITS.get(unit);
    }
}
