package io.keelson.telemetry;

import java.util.Locale;
import org.slf4j.event.Level;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/// The flag that sets the level of [Logs], as a mixin.
public final class LogFlags {
    @Option(
            names = "--log-level",
            paramLabel = "LEVEL",
            converter = LevelFlag.class,
            description = "The least that is logged: error, warn, info or debug. Default: info.")
    void setLevel(Level level) {
        Logs.setLevel(level);
    }

    static final class LevelFlag implements CommandLine.ITypeConverter<Level> {
        @Override
        public Level convert(String text) {
            return switch (text.strip().toLowerCase(Locale.ROOT)) {
                case "error" -> Level.ERROR;
                case "warn", "warning" -> Level.WARN;
                case "info" -> Level.INFO;
                case "debug" -> Level.DEBUG;
                default ->
                    throw new CommandLine.TypeConversionException("'" + text + "' is not error, warn, info or debug");
            };
        }
    }
}
