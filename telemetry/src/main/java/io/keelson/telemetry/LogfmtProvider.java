package io.keelson.telemetry;

import org.slf4j.ILoggerFactory;
import org.slf4j.helpers.NOP_FallbackServiceProvider;

/// Gives SLF4J its loggers, and leaves markers and the MDC as its fallback has them. A logging framework would
/// lengthen each start of an agent, which is a pause in I/O.
public final class LogfmtProvider extends NOP_FallbackServiceProvider {
    @Override
    public ILoggerFactory getLoggerFactory() {
        return name -> new LogfmtLogger(name, line -> System.err.print(line));
    }
}
