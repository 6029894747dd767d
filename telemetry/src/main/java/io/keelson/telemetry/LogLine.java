package io.keelson.telemetry;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/// One event in logfmt. No value can end the line, pose as another field, or steer a terminal.
final class LogLine {
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    private final StringBuilder line = new StringBuilder();
    private final Set<String> keys = new HashSet<>();

    LogLine(Instant time, Level level, @Nullable String message) {
        with("time", TIME.format(time));
        with("level", level.name().toLowerCase(Locale.ROOT));
        with("msg", message);
    }

    /// The first value of a key stands, and an absent one is left out.
    LogLine with(String key, @Nullable Object value) {
        if (value != null && keys.add(key)) {
            line.append(line.isEmpty() ? "" : " ").append(key).append('=');
            appendValue(value.toString());
        }
        return this;
    }

    void causedBy(@Nullable Throwable failure) {
        if (failure != null) {
            var stack = new StringWriter();
            failure.printStackTrace(new PrintWriter(stack));
            with("error", failure).with("stack", stack.toString().strip());
        }
    }

    String text() {
        return line + "\n";
    }

    private void appendValue(String value) {
        if (!value.isEmpty() && value.chars().allMatch(LogLine::isPlain)) {
            line.append(value);
            return;
        }
        line.append('"');
        for (int index = 0; index < value.length(); index++) {
            char next = value.charAt(index);
            switch (next) {
                case '"', '\\' -> line.append('\\').append(next);
                case '\n' -> line.append("\\n");
                case '\t' -> line.append("\\t");
                default ->
                    line.append(isVisible(next) ? next : "\\u" + HexFormat.of().toHexDigits(next));
            }
        }
        line.append('"');
    }

    private static boolean isPlain(int character) {
        return character > ' ' && character <= '~' && character != '"' && character != '=' && character != '\\';
    }

    private static boolean isVisible(char character) {
        return switch (Character.getType(character)) {
            case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> false;
            default -> true;
        };
    }
}
