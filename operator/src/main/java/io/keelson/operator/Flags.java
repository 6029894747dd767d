package io.keelson.operator;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import picocli.CommandLine;

/// Reads the values of flags as people write them.
final class Flags {
    private Flags() {}

    static final class DurationFlag implements CommandLine.ITypeConverter<Duration> {
        private static final String PART = "([0-9]{0,6}[.]?[0-9]{1,6})(ms|s|m|h|d)";
        private static final Map<String, Integer> MILLIS =
                Map.of("ms", 1, "s", 1_000, "m", 60_000, "h", 3_600_000, "d", 86_400_000);

        @Override
        public Duration convert(String text) {
            long millis = Pattern.compile(PART)
                    .matcher(text)
                    .results()
                    .mapToLong(part ->
                            Math.round(Double.parseDouble(part.group(1)) * requireNonNull(MILLIS.get(part.group(2)))))
                    .sum();
            if (!text.matches("(" + PART + ")+") || millis == 0) {
                throw new CommandLine.TypeConversionException(
                        "'" + text + "' is not a duration above zero, such as 30s, 10m or 1h30m");
            }
            return Duration.ofMillis(millis);
        }
    }

    /// A factor, as a percentage.
    static final class PercentFlag implements CommandLine.ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            double factor = text.matches("[0-9]*[.]?[0-9]+") ? Double.parseDouble(text) : 0;
            if (factor < 0.01 || factor > 1000) {
                throw new CommandLine.TypeConversionException(
                        "'" + text + "' is not a factor from 0.01 to 1000, such as 1 or 2.5");
            }
            return (int) Math.round(factor * 100);
        }
    }
}
