package io.keelson.e2e.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.json.JsonMapper;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import java.util.function.DoublePredicate;

/// A real Prometheus on loopback, with the shipped rules. Its targets are labelled as by the chart's PodMonitor.
final class Prometheus implements AutoCloseable {
    private final Daemon daemon;
    private final int port = Ports.pick();

    Prometheus(Path directory, List<String> addresses) {
        Path settings = Folders.write(directory.resolve("prometheus.yml"), """
                global: {scrape_interval: 1s, evaluation_interval: 1s}
                rule_files: ['%s']
                scrape_configs:
                  - job_name: keelson
                    honor_labels: true
                    static_configs: [{targets: ['%s'], labels: {namespace: keelson-system}}]
                """.formatted(
                        Shipped.RULES.toString().replace("'", "''"), String.join("', '", addresses)));
        daemon = new Daemon(directory);
        daemon.start(Command.of(Command.locate("prometheus"), "--config.file", settings)
                .with("--storage.tsdb.path", directory.resolve("data"))
                .with("--web.listen-address", Ports.LOOPBACK + ":" + port));
    }

    void awaitReady() {
        daemon.await("Prometheus to be ready", () -> daemon.logTail().contains("ready to receive web requests"));
    }

    /// The series of an instant query. A sample that is not a number is no data.
    List<Resource> query(String expression) {
        return ask("query?query=" + URLEncoder.encode(expression, UTF_8)).items("/result").stream()
                .filter(series -> !series.text("/value/1").equals("NaN"))
                .toList();
    }

    /// Waits until the query gives one series, with such a value.
    void await(String expression, DoublePredicate wanted) {
        Await.until("the right value of " + expression, () -> {
            List<Resource> found = query(expression);
            return found.size() == 1
                    && wanted.test(Double.parseDouble(found.getFirst().text("/value/1")));
        });
    }

    void awaitData(String expression) {
        Await.until("data for " + expression, () -> !query(expression).isEmpty());
    }

    List<String> labelValues(String selector, String label) {
        return ask("label/%s/values?match%%5B%%5D=%s".formatted(label, URLEncoder.encode(selector, UTF_8)))
                .texts("");
    }

    List<Resource> rules() {
        return ask("rules").items("/groups").stream()
                .flatMap(group -> group.items("/rules").stream())
                .toList();
    }

    private Resource ask(String request) {
        String answer = Scrape.get("http://%s:%d/api/v1/%s".formatted(Ports.LOOPBACK, port, request));
        return new Resource(
                Folders.unchecked(() -> new JsonMapper().readTree(answer)).at("/data"));
    }

    @Override
    public void close() {
        daemon.kill();
    }
}
