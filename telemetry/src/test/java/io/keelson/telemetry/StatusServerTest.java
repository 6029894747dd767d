package io.keelson.telemetry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StatusServerTest {
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    private final HttpClient http = HttpClient.newHttpClient();
    private StatusServer server;
    private volatile Consumer<Series> source = _ -> {};

    @BeforeEach
    void start() throws IOException {
        server = new StatusServer(new InetSocketAddress(LOOPBACK, 0), "--metrics-address");
        server.serveMetrics(series -> source.accept(series));
    }

    @AfterEach
    void stop() {
        http.close();
        server.close();
    }

    @Test
    void eachKindOfMetricKeepsItsNameAndCarriesTheClaim() throws Exception {
        source = series -> {
            Series.Subject volume = series.volume("pvc-1", "shop/data");
            volume.counter("some_bytes_total", "Bytes.", 7);
            volume.histogram(
                    "some_seconds", "Time.", new double[] {0.5, Double.POSITIVE_INFINITY}, new long[] {2, 1}, 3.5);
            series.volume("bare", null).gauge("some_state", "State.", true);
        };

        assertThat(scrape().lines())
                .contains(
                        "some_bytes_total{claim=\"data\",namespace=\"shop\",volume=\"pvc-1\"} 7.0",
                        "some_seconds_bucket{claim=\"data\",namespace=\"shop\",volume=\"pvc-1\",le=\"+Inf\"} 3",
                        "some_state{claim=\"\",namespace=\"\",volume=\"bare\"} 1.0")
                .anyMatch(line -> line.startsWith("jvm_memory_used_bytes"));
    }

    @Test
    void aSeriesEndsWithItsSubject() throws Exception {
        source = series -> series.volume("gone", null).gauge("some_state", "State.", 1);
        assertThat(scrape()).contains("gone");

        source = _ -> {};

        assertThat(scrape()).doesNotContain("gone");
    }

    @Test
    void oddClaimsAndRepeatedNamesSpoilNoScrape() throws Exception {
        source = series -> {
            series.volume("twin", "no \"slash\"\n").gauge("some_state", "State.", 1);
            series.volume("twin", "no \"slash\"\n").gauge("some_state", "State.", 2);
        };

        assertThat(scrape().lines().filter(line -> line.startsWith("some_state")))
                .containsExactly("some_state{claim=\"no \\\"slash\\\"\\n\",namespace=\"\",volume=\"twin\"} 1.0");
    }

    @Test
    void theAnswerIsCompressedForThoseWhoAsk() throws Exception {
        HttpResponse<byte[]> answer = send(request().header("Accept-Encoding", "gzip"));

        assertThat(answer.headers().firstValue("Content-Encoding")).hasValue("gzip");
        assertThat(new GZIPInputStream(new ByteArrayInputStream(answer.body())))
                .asString(UTF_8)
                .contains("process_uptime_seconds");
    }

    @Test
    void aSourceThatFailsFailsItsScrapeAlone() throws Exception {
        source = _ -> {
            throw new IllegalStateException("stuck");
        };
        for (int attempt = 0; attempt < 5; attempt++) {
            assertThat(send(request()).statusCode()).isEqualTo(503);
        }

        source = _ -> {};

        assertThat(send(request()).statusCode()).isEqualTo(200);
    }

    @Test
    void aTakenPortIsRefusedWithItsFlag() {
        assertThatThrownBy(() -> new StatusServer(new InetSocketAddress(LOOPBACK, server.port()), "--health-port"))
                .hasMessageContainingAll("port " + server.port(), "Choose another --health-port");
    }

    private String scrape() throws Exception {
        return new String(send(request()).body(), UTF_8);
    }

    private HttpRequest.Builder request() {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + server.port() + "/metrics"));
    }

    private HttpResponse<byte[]> send(HttpRequest.Builder request) throws Exception {
        return http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
    }
}
