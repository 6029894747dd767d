package io.keelson.authority;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/// Lengths of time.
public final class Durations {
    private static final String PART = "([0-9]{0,6}[.]?[0-9]{1,6})(ms|s|m|h|d)";
    private static final Map<String, Integer> MILLIS =
            Map.of("ms", 1, "s", 1_000, "m", 60_000, "h", 3_600_000, "d", 86_400_000);

    private Durations() {}

    /// Whether a wait that may harmlessly end early is over; any other needs `Sightings`. A start that lies as far
    /// ahead is from a wrong clock, so no clock can more than double the wait.
    public static boolean isOver(Duration wait, Instant start, Instant now) {
        return Duration.between(start, now).abs().compareTo(wait) >= 0;
    }

    /// Reads one as people write it, such as `30s`, `1h30m` or `7d`. Returns nothing unless it is above zero.
    public static Optional<Duration> parse(String text) {
        long millis = Pattern.compile(PART)
                .matcher(text)
                .results()
                .mapToLong(part ->
                        Math.round(Double.parseDouble(part.group(1)) * requireNonNull(MILLIS.get(part.group(2)))))
                .sum();
        return text.matches("(" + PART + ")+") && millis > 0
                ? Optional.of(Duration.ofMillis(millis))
                : Optional.empty();
    }
}
