package io.keelson.kube;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.Map;
import java.util.WeakHashMap;
import okhttp3.Connection;
import okhttp3.Interceptor;
import okhttp3.Response;

/// Closes a connection on which requests have only failed for a while. An API server that is cut off from etcd still
/// answers pings, and keeps its watches open and silent. The next connection may reach another.
final class StuckServer implements Interceptor {
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final Map<Connection, Long> failingSinceNanos = new WeakHashMap<>();

    @Override
    public Response intercept(Chain chain) throws IOException {
        Connection connection = chain.connection();
        if (connection == null || RequestTarget.of(chain.request()).isWatch()) {
            return chain.proceed(chain.request());
        }
        boolean served = false;
        try {
            Response response = chain.proceed(chain.request());
            served = response.code() < HttpURLConnection.HTTP_INTERNAL_ERROR;
            return response;
        } finally {
            if (isStuck(connection, served)) {
                connection.socket().close();
            }
        }
    }

    /// The first failure counts from its end: others may have been served while it waited.
    private synchronized boolean isStuck(Connection connection, boolean served) {
        if (served) {
            failingSinceNanos.remove(connection);
            return false;
        }
        long nowNanos = System.nanoTime();
        return nowNanos - failingSinceNanos.computeIfAbsent(connection, _ -> nowNanos) >= PATIENCE.toNanos();
    }
}
