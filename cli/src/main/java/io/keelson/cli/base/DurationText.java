package io.keelson.cli.base;

import io.keelson.authority.Durations;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/// Durations as kubectl reads and shows them.
public final class DurationText implements ITypeConverter<Duration> {
    /// A number without a unit counts seconds.
    @Override
    public Duration convert(String text) {
        return Durations.parse(text.strip().replaceFirst("[0-9]$", "$0s"))
                .orElseThrow(() ->
                        new TypeConversionException("\"" + text + "\" is no duration. Write it as 30s, 5m or 1h30m."));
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
