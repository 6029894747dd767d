package io.keelson.operator;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;

/// Answers the kubelet's probes. Only readiness waits for the API server: a restart would not bring that back.
final class Health {
    private volatile boolean ready;

    void serve(InetSocketAddress address) throws IOException {
        var server = HttpServer.create(address, 0);
        server.createContext("/healthz", exchange -> reply(exchange, true));
        server.createContext("/readyz", exchange -> reply(exchange, ready));
        server.start();
    }

    void becomeReady() {
        ready = true;
    }

    private static void reply(HttpExchange exchange, boolean good) throws IOException {
        try (exchange) {
            exchange.sendResponseHeaders(good ? HttpURLConnection.HTTP_OK : HttpURLConnection.HTTP_UNAVAILABLE, -1);
        }
    }
}
