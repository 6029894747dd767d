package io.keelson.telemetry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Answers probes and scrapes over HTTP. It takes anybody, so all that a client can hold is bounded.
public final class StatusServer implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(StatusServer.class);
    private static final Map<String, String> LIMITS = Map.of(
            "jdk.httpserver.maxConnections", "128",
            "sun.net.httpserver.maxReqTime", "10",
            "sun.net.httpserver.maxRspTime", "10");

    private final HttpServer server;

    /// The answer for hundreds of volumes has megabytes.
    private final Semaphore scrapes = new Semaphore(4, true);

    /// Made by the first scrape, since loading it would lengthen the start.
    private @Nullable Exposition exposition;

    /// @param flag that chose the address
    public StatusServer(InetSocketAddress address, String flag) throws IOException {
        LIMITS.forEach(System.getProperties()::putIfAbsent);
        try {
            server = HttpServer.create(address, 0);
        } catch (BindException failure) {
            String message = "cannot listen on %s port %d: %s. Choose another %s."
                    .formatted(address.getHostString(), address.getPort(), failure.getMessage(), flag);
            throw new IOException(message, failure);
        }
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.start();
    }

    public void serveProbe(String path, BooleanSupplier good, String complaint) {
        server.createContext(path, exchange -> {
            if (good.getAsBoolean()) {
                reply(exchange, HttpURLConnection.HTTP_OK, "ok");
            } else {
                reply(exchange, HttpURLConnection.HTTP_UNAVAILABLE, complaint);
            }
        });
    }

    public void serveMetrics(Consumer<Series> source) {
        server.createContext("/metrics", exchange -> {
            scrapes.acquireUninterruptibly();
            try {
                scrape(exchange, source);
            } catch (RuntimeException failure) {
                LOG.warn("Cannot gather the metrics", failure);
                reply(exchange, HttpURLConnection.HTTP_UNAVAILABLE, "cannot gather the metrics; see the log");
            } finally {
                scrapes.release();
            }
        });
    }

    int port() {
        return server.getAddress().getPort();
    }

    private void scrape(HttpExchange exchange, Consumer<Series> source) throws IOException {
        boolean compressed = Objects.toString(exchange.getRequestHeaders().getFirst("Accept-Encoding"), "")
                .contains("gzip");
        var body = new ByteArrayOutputStream();
        try (var output = compressed ? new GZIPOutputStream(body) : body) {
            exposition(source).writeTo(output);
        }
        if (compressed) {
            exchange.getResponseHeaders().set("Content-Encoding", "gzip");
        }
        send(exchange, HttpURLConnection.HTTP_OK, body.toByteArray());
    }

    private synchronized Exposition exposition(Consumer<Series> source) {
        if (exposition == null) {
            exposition = new Exposition(source);
        }
        return exposition;
    }

    private static void reply(HttpExchange exchange, int code, String line) throws IOException {
        send(exchange, code, (line + "\n").getBytes(UTF_8));
    }

    private static void send(HttpExchange exchange, int code, byte[] body) throws IOException {
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            if (exchange.getRequestMethod().equals("HEAD")) {
                exchange.sendResponseHeaders(code, -1);
            } else {
                exchange.sendResponseHeaders(code, body.length);
                exchange.getResponseBody().write(body);
            }
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
