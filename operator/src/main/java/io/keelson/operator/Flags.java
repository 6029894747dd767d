package io.keelson.operator;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.Toleration;
import io.keelson.authority.Durations;
import java.time.Duration;
import picocli.CommandLine;

/// Reads the values of flags as people write them.
final class Flags {
    private Flags() {}

    static final class DurationFlag implements CommandLine.ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return Durations.parse(text)
                    .filter(Duration::isPositive)
                    .orElseThrow(() -> new CommandLine.TypeConversionException(
                            "'" + text + "' is not a duration above zero, such as 30s, 10m or 1h30m"));
        }
    }

    static final class TolerationFlag implements CommandLine.ITypeConverter<Toleration> {
        @Override
        public Toleration convert(String text) {
            try {
                return new ObjectMapper().readValue(text, Toleration.class);
            } catch (JsonProcessingException _) {
                throw new CommandLine.TypeConversionException(
                        "'" + text + "' is not a toleration, such as {\"key\": \"disk\", \"operator\": \"Exists\"}");
            }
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
