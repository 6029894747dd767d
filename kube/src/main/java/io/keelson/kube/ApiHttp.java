package io.keelson.kube;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.okhttp.OkHttpClientFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import okhttp3.ConnectionPool;
import okhttp3.Interceptor;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.BufferedSink;
import org.jspecify.annotations.Nullable;

/// The HTTP client under Fabric8. It is OkHttp, because that pings: a connection to a server that has lost power ends
/// within two intervals, with all its requests and watches. The JDK's client would go on using it.
public final class ApiHttp extends OkHttpClientFactory {
    private static final Duration SERVICE_PING = Duration.ofMillis(2500);

    /// A person's network may be slow, and no failover waits for it.
    private static final Duration COMMAND_PING = Duration.ofSeconds(5);

    /// Time for a second SYN. A Service offers a dead server for a while, and the next attempt may get another.
    private static final Duration CONNECT = Duration.ofMillis(1500);

    private static final int MOST_IDLE_CONNECTIONS = 16;

    private final Duration ping;
    private final BiConsumer<OkHttpClient.Builder, ConnectionPool> setUp;

    private ApiHttp(Duration ping, BiConsumer<OkHttpClient.Builder, ConnectionPool> setUp) {
        this.ping = ping;
        this.setUp = setUp;
    }

    /// For the kubectl plugin. A read whose connection ends is sent again on a new one.
    public static ApiHttp forCommands() {
        return new ApiHttp(COMMAND_PING, (http, _) -> http.addInterceptor(ApiHttp::sendWritesOnce));
    }

    /// For the operator and the agents, which watch, and which retry for ever by themselves.
    static ApiHttp forServices(Config config, Outage outage) {
        return new ApiHttp(
                SERVICE_PING,
                (http, pool) -> http.connectTimeout(CONNECT)
                        .retryOnConnectionFailure(false)
                        .addInterceptor(new Reconnection(pool, outage))
                        .addNetworkInterceptor(Reconnection::connected)
                        .addNetworkInterceptor(new StuckServer())
                        .addNetworkInterceptor(chain -> chooseWatches(chain, config)));
    }

    @Override
    protected void additionalConfig(OkHttpClient.Builder http) {
        // HTTP/1.1 has no pings, so a connection that has been idle for that long is not trusted.
        var pool = new ConnectionPool(MOST_IDLE_CONNECTIONS, ping.toMillis(), TimeUnit.MILLISECONDS);
        http.connectionPool(pool).pingInterval(ping).addInterceptor(new RetryAfter());
        setUp.accept(http, pool);
    }

    /// Over HTTP/2 all watches share one connection and its pings. Otherwise each is a WebSocket, which has pings of
    /// its own. A list comes before each watch, so the choice is made in time.
    private static Response chooseWatches(Interceptor.Chain chain, Config config) throws IOException {
        Response response = chain.proceed(chain.request());
        config.setOnlyHttpWatches(response.protocol() == Protocol.HTTP_2);
        return response;
    }

    /// A write whose answer was lost may have been made.
    private static Response sendWritesOnce(Interceptor.Chain chain) throws IOException {
        Request request = chain.request();
        RequestBody body = request.body();
        if (body == null) {
            return chain.proceed(request);
        }
        Request.Builder once = request.newBuilder().method(request.method(), new OneShot(body));
        return chain.proceed(once.build());
    }

    private static final class OneShot extends RequestBody {
        private final RequestBody body;

        OneShot(RequestBody body) {
            this.body = body;
        }

        @Override
        public boolean isOneShot() {
            return true;
        }

        @Override
        public @Nullable MediaType contentType() {
            return body.contentType();
        }

        @Override
        public long contentLength() throws IOException {
            return body.contentLength();
        }

        @Override
        public void writeTo(BufferedSink sink) throws IOException {
            body.writeTo(sink);
        }
    }
}
