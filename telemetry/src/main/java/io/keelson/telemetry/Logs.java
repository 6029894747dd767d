package io.keelson.telemetry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.logging.LogManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.ILoggerFactory;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.slf4j.helpers.NOP_FallbackServiceProvider;

/// The log of this process: logfmt on standard error.
public final class Logs {
    private static volatile Level level = Level.INFO;
    private static volatile @Nullable String node;

    private Logs() {}

    /// Call it first in `main`: SLF4J chooses its provider when the first logger is made.
    public static void install() {
        System.setProperty("slf4j.provider", Provider.class.getName());
        System.setProperty("slf4j.internal.verbosity", "WARN");
        System.setProperty("java.util.logging.config.class", JdkBridge.class.getName());
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) ->
                LoggerFactory.getLogger(Logs.class).error("The thread {} failed", thread.getName(), failure));
    }

    /// Names the node in every line from now on.
    public static void onNode(String name) {
        node = name;
    }

    static void setLevel(Level least) {
        level = least;
    }

    static Level level() {
        return level;
    }

    static @Nullable String node() {
        return node;
    }

    /// The JDK makes one when a library first uses `java.util.logging`, as gRPC does.
    public static final class JdkBridge {
        public JdkBridge() throws IOException {
            byte[] settings = "handlers=org.slf4j.bridge.SLF4JBridgeHandler".getBytes(UTF_8);
            LogManager.getLogManager().readConfiguration(new ByteArrayInputStream(settings));
        }
    }

    /// Gives SLF4J its loggers, and leaves markers and the MDC as its fallback has them. A logging framework would
    /// lengthen each start of an agent, which is a pause in I/O.
    public static final class Provider extends NOP_FallbackServiceProvider {
        @Override
        public ILoggerFactory getLoggerFactory() {
            return name -> new LogfmtLogger(name, line -> System.err.print(line));
        }
    }
}
