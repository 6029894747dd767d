package io.keelson.authority;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/// Lengths of time.
public final class Durations {
    private static final String PART = "([0-9]{1,12}|[0-9]{0,12}[.][0-9]{1,9})(ms|s|m|h|d)";
    private static final int LONGEST_TEXT = 64;
    private static final Map<String, Integer> MILLIS =
            Map.of("ms", 1, "s", 1_000, "m", 60_000, "h", 3_600_000, "d", 86_400_000);

    private Durations() {}

    /// Whether a wait that may harmlessly end early is over; any other needs `Sightings`. A start that lies as far
    /// ahead is from a wrong clock, so no clock can more than double the wait.
    public static boolean isOver(Duration wait, Instant start, Instant now) {
        return Duration.between(start, now).abs().compareTo(wait) >= 0;
    }

    /// Reads one as people write it, such as `30s`, `1H30M` or `7d`.
    public static Optional<Duration> parse(String text) {
        String parts = text.strip().toLowerCase(Locale.ROOT);
        if (parts.length() > LONGEST_TEXT || !parts.matches("(" + PART + ")+")) {
            return Optional.empty();
        }
        double millis = Pattern.compile(PART)
                .matcher(parts)
                .results()
                .mapToDouble(part -> Double.parseDouble(part.group(1)) * requireNonNull(MILLIS.get(part.group(2))))
                .sum();
        return Optional.of(Duration.ofMillis(Math.round(millis)));
    }
}
