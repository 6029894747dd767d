package io.keelson.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// The real client, against servers that misbehave on request. `ApiOutageIT` has HTTP/2 and the real one.
@Timeout(120)
class ClientTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final String OBJECT =
            "{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"%s\"}}";

    private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable each : opened.reversed()) {
            each.close();
        }
    }

    @Test
    void manyWatchesAndCallersMakeFewAttemptsToConnect() throws Exception {
        var listener = new ServerSocket(0, 100, LOOPBACK);
        opened.add(listener);
        var attempts = new LinkedBlockingQueue<Long>();
        Thread.startVirtualThread(new FutureTask<>(() -> {
            while (true) {
                listener.accept().close();
                attempts.add(System.nanoTime());
            }
        }));
        KubernetesClient client = connect("https", listener.getLocalPort());
        var queue = new WorkQueue<Integer>(
                "send", 10, _ -> client.configMaps().withName("a").get());
        opened.add(queue);
        for (int i = 0; i < 10; i++) {
            var informer = Informer.of(client.configMaps());
            opened.add(informer.shared());
            var _ = informer.start();
            queue.changed(i);
        }

        long firstNanos = attempts.take();
        long lastNanos = firstNanos;
        for (int i = 0; i < 6; i++) {
            lastNanos = attempts.take();
        }

        assertThat(Duration.ofNanos(lastNanos - firstNanos)).isGreaterThan(Duration.ofSeconds(1));
    }

    @Test
    void listsComeInPagesAndMayTakeLongerThanOtherRequests() throws Exception {
        KubernetesClient client = connectTo(exchange -> {
            String query = String.valueOf(exchange.getRequestURI().getQuery());
            if (query.contains("watch=true")) {
                answer(exchange, 403, "");
            } else if (query.contains("continue=rest")) {
                answer(exchange, 200, page("b", ""));
            } else {
                LockSupport.parkNanos(Duration.ofSeconds(6).toNanos());
                answer(exchange, 200, page("a", query.contains("limit=500") ? "rest" : ""));
            }
        });
        var informer = Informer.of(client.configMaps());
        opened.add(informer.shared());
        var last = new CompletableFuture<ConfigMap>();
        informer.listen(
                (_, map) -> {
                    if (map.getMetadata().getName().equals("b")) {
                        last.complete(map);
                    }
                },
                _ -> {});
        var _ = informer.start();
        var single = CompletableFuture.supplyAsync(
                () -> catchThrowable(() -> client.configMaps().withName("a").get()), Thread::startVirtualThread);

        assertThat(Api.list(client.configMaps()))
                .extracting(map -> map.getMetadata().getName())
                .containsExactly("a", "b");
        assertThat(last).succeedsWithin(Duration.ofSeconds(30));
        assertThat(Api.describe(single.join())).contains("does not answer in time");
    }

    @Test
    void retryAfterHoldsBackItsKindOfRequestAndNoOther() throws Exception {
        var listNanos = new CopyOnWriteArrayList<Long>();
        var deletes = new AtomicInteger();
        KubernetesClient client = connectTo(exchange -> {
            boolean lists = exchange.getRequestURI().getPath().endsWith("/configmaps");
            if (exchange.getRequestMethod().equals("DELETE")) {
                deletes.incrementAndGet();
                refuse(exchange, 60);
            } else if (lists && listNanos.add(System.nanoTime()) && listNanos.size() == 1) {
                refuse(exchange, 2);
            } else {
                answer(exchange, 200, lists ? page("a", "") : OBJECT.formatted("a"));
            }
        });

        for (String name : List.of("a", "b")) {
            assertThatThrownBy(() -> client.configMaps().withName(name).delete())
                    .isInstanceOfSatisfying(
                            KubernetesClientException.class,
                            refusal -> assertThat(refusal.getCode()).isEqualTo(429));
        }
        assertThat(deletes).hasValue(1);
        assertThat(client.configMaps().withName("a").get()).isNotNull();
        assertThat(Api.list(client.configMaps())).hasSize(1);
        assertThat(Duration.ofNanos(listNanos.get(1) - listNanos.get(0))).isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    }

    @Test
    void aConnectionOnWhichEverythingFailsIsGivenUp() throws Exception {
        Set<Integer> ports = ConcurrentHashMap.newKeySet();
        KubernetesClient client = connectTo(exchange -> {
            ports.add(exchange.getRemoteAddress().getPort());
            answer(exchange, ports.size() == 1 ? 500 : 200, OBJECT.formatted("a"));
        });
        var sent = new CompletableFuture<ConfigMap>();
        var queue = new WorkQueue<String>(
                "send",
                1,
                name -> sent.complete(client.configMaps().withName(name).get()));
        opened.add(queue);

        queue.changed("a");

        assertThat(sent).succeedsWithin(Duration.ofSeconds(30));
    }

    @Test
    void aWatchCarriesAnyTextHoweverItIsCut() throws Exception {
        String text = "Größe 容量 💾";
        KubernetesClient client = connectTo(exchange -> {
            exchange.sendResponseHeaders(200, 0);
            String event = "{\"type\": \"ADDED\", \"object\": " + OBJECT.formatted(text) + "}\n";
            exchange.getResponseBody().write(event.getBytes(UTF_8));
            for (byte next : event.getBytes(UTF_8)) {
                exchange.getResponseBody().write(next);
                exchange.getResponseBody().flush();
            }
        });
        client.getConfiguration().setOnlyHttpWatches(true);
        var seen = new LinkedBlockingQueue<String>();

        opened.add(client.configMaps().watch(new Watcher<>() {
            @Override
            public void eventReceived(Action action, ConfigMap map) {
                seen.add(map.getMetadata().getName());
            }

            @Override
            public void onClose(WatcherException cause) {
                seen.add(cause.toString());
            }
        }));

        assertThat(seen.take()).isEqualTo(text);
        assertThat(seen.take()).isEqualTo(text);
    }

    @Test
    void aCommandRepeatsAReadWhoseConnectionEndsButNoWrite() throws Exception {
        var methods = new CopyOnWriteArrayList<String>();
        int port = serve(exchange -> {
            methods.add(exchange.getRequestMethod());
            if (methods.size() % 2 == 0) {
                throw new IOException("hangs up");
            }
            answer(exchange, 200, OBJECT.formatted("a"));
        });
        Config config = config("http", port);
        config.setRequestRetryBackoffLimit(0);
        KubernetesClient client = new KubernetesClientBuilder()
                .withConfig(config)
                .withHttpClientFactory(ApiHttp.forCommands())
                .build();
        opened.add(client);
        var map = client.configMaps().withName("a");

        map.get();
        assertThat(map.get()).isNotNull();
        assertThatThrownBy(map::delete).isInstanceOf(KubernetesClientException.class);

        assertThat(methods).containsExactly("GET", "GET", "GET", "DELETE");
    }

    private KubernetesClient connectTo(HttpHandler handler) throws IOException {
        return connect("http", serve(handler));
    }

    private int serve(HttpHandler handler) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(LOOPBACK, 0), 0, "/", handler);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.start();
        opened.add(() -> server.stop(0));
        return server.getAddress().getPort();
    }

    private KubernetesClient connect(String scheme, int port) throws IOException {
        KubernetesClient client = Api.connect(config(scheme, port));
        opened.add(client);
        return client;
    }

    private static Config config(String scheme, int port) {
        Config config = Config.empty();
        config.setMasterUrl("%s://127.0.0.1:%d/".formatted(scheme, port));
        config.setNamespace("default");
        return config;
    }

    private static String page(String name, String next) {
        return "{\"metadata\": {\"resourceVersion\": \"7\", \"continue\": \"%s\"}, \"items\": [%s]}"
                .formatted(next, OBJECT.formatted(name));
    }

    private static void refuse(HttpExchange exchange, int seconds) throws IOException {
        exchange.getResponseHeaders().add("Retry-After", Integer.toString(seconds));
        answer(exchange, 429, "Too many requests, please try again later.");
    }

    private static void answer(HttpExchange exchange, int code, String body) throws IOException {
        try (exchange) {
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(code, 0);
            exchange.getResponseBody().write(body.getBytes(UTF_8));
        }
    }
}
