package io.keelson.telemetry;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.KeyValuePair;
import org.slf4j.event.Level;
import org.slf4j.event.LoggingEvent;
import org.slf4j.helpers.FormattingTuple;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.spi.LoggingEventAware;

/// Writes each event as one [LogLine], with the fields that SLF4J's `addKeyValue` gave it.
final class LogfmtLogger extends LegacyAbstractLogger implements LoggingEventAware {
    private final transient Consumer<String> output;
    private final int floor;

    LogfmtLogger(String name, Consumer<String> output) {
        this.name = name;
        this.output = output;
        this.floor = floorOf(name);
    }

    /// No setting shows the details of a library, which may hold credentials or data.
    private static int floorOf(String name) {
        if (name.startsWith("io.keelson.")) {
            return Level.DEBUG.toInt();
        }
        if (name.startsWith("io.fabric8.")) {
            return Integer.MAX_VALUE; // It logs each retry while the API server is away. Keelson logs the outage once.
        }
        return (name.startsWith("io.javaoperatorsdk.") ? Level.ERROR : Level.WARN).toInt();
    }

    @Override
    public void log(LoggingEvent event) {
        List<KeyValuePair> fields = requireNonNullElse(event.getKeyValuePairs(), List.of());
        write(event.getLevel(), event.getMessage(), event.getArgumentArray(), fields, event.getThrowable());
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            String pattern,
            Object @Nullable [] arguments,
            @Nullable Throwable failure) {
        write(level, pattern, arguments, List.of(), failure);
    }

    private void write(
            Level level,
            String pattern,
            Object @Nullable [] arguments,
            List<KeyValuePair> fields,
            @Nullable Throwable failure) {
        FormattingTuple text = MessageFormatter.arrayFormat(pattern, arguments);
        var line = new LogLine(Instant.now(), level, text.getMessage());
        fields.forEach(field -> line.with(field.key, field.value));
        line.with("node", Logs.node()).with("logger", name.substring(name.lastIndexOf('.') + 1));
        line.causedBy(failure != null ? failure : text.getThrowable());
        output.accept(line.text());
    }

    private boolean shows(Level level) {
        return level.toInt() >= Math.max(floor, Logs.level().toInt());
    }

    @Override
    public boolean isTraceEnabled() {
        return shows(Level.TRACE);
    }

    @Override
    public boolean isDebugEnabled() {
        return shows(Level.DEBUG);
    }

    @Override
    public boolean isInfoEnabled() {
        return shows(Level.INFO);
    }

    @Override
    public boolean isWarnEnabled() {
        return shows(Level.WARN);
    }

    @Override
    public boolean isErrorEnabled() {
        return shows(Level.ERROR);
    }

    @Override
    protected @Nullable String getFullyQualifiedCallerName() {
        return null;
    }
}
