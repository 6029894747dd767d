package io.keelson.authority;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// A size as Kubernetes writes it, such as `500M` or `1.5Gi`, in any letter case and with or without a B.
public final class ByteSize {
    private static final String UNITS = "kmgt";
    private static final Pattern TEXT = Pattern.compile("(\\d{0,20}\\.?\\d{1,9}) ?(?:([" + UNITS + "])(i?))?b?");

    private ByteSize() {}

    /// The exact number of bytes, which may have a fraction or exceed a `long`.
    public static Optional<BigDecimal> parse(String text) {
        Matcher parts = TEXT.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            return Optional.empty();
        }
        int power = parts.group(2) == null ? 0 : UNITS.indexOf(parts.group(2)) + 1;
        var base = BigDecimal.valueOf("i".equals(parts.group(3)) ? 1024 : 1000);
        return Optional.of(new BigDecimal(parts.group(1)).multiply(base.pow(power)));
    }

    /// Exact, in the largest unit that divides it.
    public static String describe(long bytes) {
        int power = bytes <= 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, UNITS.length());
        return (bytes >> (10 * power)) + (power == 0 ? " bytes" : Character.toUpperCase(UNITS.charAt(power - 1)) + "i");
    }
}
