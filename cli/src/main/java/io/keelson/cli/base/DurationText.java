package io.keelson.cli.base;

import io.keelson.authority.Durations;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/// Durations as kubectl reads them: `90s`, `1h30m`, `1.5h`, or a number of seconds. Unlike [Durations], it takes zero
/// and any letter case.
public final class DurationText implements ITypeConverter<Duration> {
    private static final String PART = "(\\d{1,9}(?:\\.\\d{1,9})?)(ms|s|m|h|d|$)";
    private static final int LONGEST = 64;

    @Override
    public Duration convert(String text) {
        String lower = text.strip().toLowerCase(Locale.ROOT);
        if (lower.length() > LONGEST || !lower.matches("(" + PART + ")+")) {
            throw new TypeConversionException("\"" + text + "\" is no duration. Write it as 30s, 5m or 1h30m.");
        }
        long millis = 0;
        for (Matcher part = Pattern.compile(PART).matcher(lower); part.find(); ) {
            millis += new BigDecimal(part.group(1))
                    .multiply(BigDecimal.valueOf(unit(part.group(2)).toMillis()))
                    .longValue();
        }
        return Duration.ofMillis(millis);
    }

    private static Duration unit(String name) {
        return Durations.parse("1" + (name.isEmpty() ? "s" : name)).orElseThrow();
    }

    /// In one unit, as in the AGE column of kubectl.
    public static String format(Duration duration) {
        long seconds = Math.max(0, duration.toSeconds());
        if (seconds < 120) {
            return seconds + "s";
        }
        if (duration.toMinutes() < 120) {
            return duration.toMinutes() + "m";
        }
        return duration.toHours() < 48 ? duration.toHours() + "h" : duration.toDays() + "d";
    }
}
