package io.keelson.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import io.keelson.e2e.claims.FakeKubernetes;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// A real Prometheus scrapes four agents and two operators.
class MonitoringIT extends ClusterTest {
    private static final String CLAIM = "watched";
    private static final Duration IDLE = Duration.ofSeconds(2);
    private static final String SELECTOR = "((?:keelson|jvm)_\\w+(?:\\{[^}]*})?)";

    private final String secondAddress = Ports.LOOPBACK + ":" + Ports.pick();
    private Daemon secondOperator;
    private Prometheus prometheus;

    @TempDir
    Path directory;

    @BeforeEach
    void startWatching() {
        if (!Ports.isListening(cluster.home().metricsPort(Home.OPERATOR))) {
            cluster.daemon(Home.OPERATOR).kill(); // Another test has started it with flags of its own.
            cluster.start(Home.OPERATOR);
        }
        secondOperator = new Daemon(directory.resolve("operator"));
        secondOperator.start(cluster.operatorCommand().with("--metrics-address", secondAddress));
        prometheus = new Prometheus(directory.resolve("prometheus"), addresses());
        prometheus.awaitReady();
    }

    @AfterEach
    void stopWatching() {
        secondOperator.kill();
        if (prometheus != null) {
            prometheus.close();
        }
    }

    @Test
    void aClaimIsWatchedThroughLoadAndRecoveryToItsEnd() {
        var kubernetes = new FakeKubernetes(api().client());
        kubernetes.storageClass(CLAIM, "volumeBindingMode: Immediate");
        var volume = new Volume(api(), kubernetes.claim(CLAIM, "accessModes: [ReadWriteOnce]"));
        kubernetes.bind(CLAIM, volume.name());
        String attachment = kubernetes.attach(volume.name(), volume.primary().node());
        kubernetes.awaitAttached(attachment);
        Volume bare = create("{size: 64Mi}");
        bare.awaitHealthy();
        bare.snapshot(CLAIM);
        bare.awaitHealthy();
        volume.awaitHealthy();

        CheckedWriter writer = isQuietIdleAndUnderLoad(volume);
        labelsAreTheClaimsAndNothingCountsTwice(volume, bare);
        showsAReplicaFallBehindAndReturn(volume, writer);
        everyQueryHasData(volume);
        theManualListsExactlyWhatIsServed();
        writer.stop();

        kubernetes.detach(attachment);
        prometheus.await("absent(keelson_volume_requests_waiting)", value -> value == 1);
        api().delete(Kind.SNAPSHOT, CLAIM);
        kubernetes.clear();
        bare.delete();
        api().awaitGone(Kind.VOLUME, volume.name());
        prometheus.await("absent({__name__=~'keelson_.*', volume!=''})", value -> value == 1);
    }

    @Test
    @Tag("long")
    void theDeathOfAPrimaryAndAnOperatorIsReportedByTheSurvivors() {
        Volume volume = remoteVolume();
        Replica primary = volume.primary();
        String failovers = "sum(keelson_volume_elections_total{cause='failover'})";
        prometheus.await("sum(keelson_operator_ready)", value -> value == 2);
        prometheus.await(failovers, value -> value == 0);

        Daemon.killTogether(List.of(agentOf(primary), cluster.daemon(Home.OPERATOR)));

        prometheus.await(failovers, value -> value == 1);
        prometheus.awaitData("ALERTS{alertname='KeelsonNodeDown', node='%s'}".formatted(primary.node()));
        Await.until("no other alert", () -> alertsRaised().equals(List.of("KeelsonNodeDown", "KeelsonVolumeDegraded")));
        secondOperator.kill();
        prometheus.awaitData("ALERTS{alertname='KeelsonOperatorsDown'}");
        cluster.up();
        volume.awaitHealthy();
    }

    private CheckedWriter isQuietIdleAndUnderLoad(Volume volume) {
        prometheus.await("sum(up)", value -> value == addresses().size());
        prometheus.await("sum(keelson_operator_ready)", value -> value == 2);
        List<String> before = logs();
        long idleUntil = Instant.now().plus(IDLE).getEpochSecond();
        prometheus.await("min(timestamp(up))", value -> value > idleUntil);
        CheckedWriter writer = writeTo(volume);
        writer.awaitProgress();
        assertThat(volume.verify().text("/result")).isEqualTo("Clean");
        prometheus.await("sum(keelson_volume_request_bytes_total{operation='write'})", value -> value > SIZE);
        Await.until("no alert to be pending", () -> alertsRaised().isEmpty());

        assertThat(logs()).isEqualTo(before);
        return writer;
    }

    private void labelsAreTheClaimsAndNothingCountsTwice(Volume volume, Volume bare) {
        String ofClaim = "{volume='%s'}".formatted(volume.name());
        assertThat(prometheus.query("count by (namespace, claim) (%s)".formatted(ofClaim)))
                .extracting(series -> series.text("/metric/namespace") + "/" + series.text("/metric/claim"))
                .containsExactly("default/" + CLAIM);
        assertThat(prometheus.labelValues("{volume='%s'}".formatted(bare.name()), "namespace"))
                .isEmpty();
        prometheus.await("count(keelson_volume_epoch%s)".formatted(ofClaim), value -> value == 2);
        prometheus.await(withVariables(queriesOf("Healthy").getFirst(), Map.of()), value -> value == 2);
        prometheus.await("sum(keelson_volume_elections_total%s)".formatted(ofClaim), value -> value == volume.epoch());
    }

    private void showsAReplicaFallBehindAndReturn(Volume volume, CheckedWriter writer) {
        Replica away = volume.followers().getFirst();
        String ofReplica = "{replica='%s'}".formatted(away.name());
        agentOf(away).kill();
        writer.awaitProgress();
        prometheus.await("keelson_replica_lag_records" + ofReplica, value -> value > 0);
        prometheus.await("keelson_replica_lag_seconds" + ofReplica, value -> value > 0);
        prometheus.awaitData("ALERTS{alertname='KeelsonVolumeDegraded', namespace='default', claim='watched'}");

        cluster.start(away.node());

        volume.awaitHealthy();
        prometheus.await("keelson_session_progress_ratio" + ofReplica, value -> value == 1);
        prometheus.await("keelson_replica_lag_seconds" + ofReplica, value -> value == 0);
        assertThat(cluster.daemon(volume.primary().node()).logTail()).contains(" peer=" + away.node());
    }

    private void everyQueryHasData(Volume volume) {
        Map<String, String> chosen = Map.of("namespace", "default", "claim", CLAIM, "volume", volume.name());
        List<String> queries = Shipped.dashboard().json().findValuesAsText("expr");
        assertThat(queries).isNotEmpty();
        for (Map<String, String> choices : List.of(Map.<String, String>of(), chosen)) {
            queries.forEach(query -> prometheus.awaitData(withVariables(query, choices)));
        }
        for (Resource variable : Shipped.dashboard().items("/templating/list")) {
            for (String selector : Shipped.find(variable.text("/query"), SELECTOR)) {
                assertThat(variable.text("/query")).endsWith(", " + variable.text("/name") + ")");
                assertThat(prometheus.labelValues(withVariables(selector, chosen), variable.text("/name")))
                        .contains(chosen.getOrDefault(variable.text("/name"), "node-1"));
            }
        }
        // An alert gives nothing while all is well, but each series that it weighs must be there.
        Shipped.alerts().stream()
                .flatMap(alert -> Shipped.find(alert.text("/expr"), SELECTOR).stream())
                .distinct()
                .forEach(prometheus::awaitData);
        assertThat(prometheus.rules())
                .hasSameSizeAs(Shipped.alerts())
                .allSatisfy(rule ->
                        assertThat(rule.text("/health")).as("%s", rule.json()).isEqualTo("ok"));
    }

    private void theManualListsExactlyWhatIsServed() {
        List<Scrape> agents = Home.NODES.stream()
                .map(node -> Scrape.of(cluster.home().metricsAddress(node)))
                .toList();
        assertServed(agents, "From each agent");
        assertServed(List.of(Scrape.of(secondAddress)), "From each operator");
    }

    private void assertServed(List<Scrape> scrapes, String heading) {
        Set<String> served =
                scrapes.stream().flatMap(scrape -> scrape.names().stream()).collect(Collectors.toSet());
        assertThat(served)
                .containsExactlyInAnyOrderElementsOf(Stream.of(heading, "From both")
                        .flatMap(section -> Shipped.documented(section).stream())
                        .toList());
        for (Scrape scrape : scrapes) {
            String own = scrape.text().replaceAll("(?m)^(# \\w+ )?jvm_.*\n", "");
            Path file = Folders.write(directory.resolve("scrape"), own);
            Command.of("sh", "-c", "promtool check metrics <\"$0\"", file).run();
        }
    }

    /// Pending ones too. A machine that is short of disk is no fault of the cluster.
    private List<String> alertsRaised() {
        return prometheus.query("ALERTS{alertname!='KeelsonDiskLow'}").stream()
                .map(alert -> alert.text("/metric/alertname"))
                .sorted()
                .toList();
    }

    private List<String> addresses() {
        return Stream.concat(Home.KEELSON.stream().map(cluster.home()::metricsAddress), Stream.of(secondAddress))
                .toList();
    }

    private List<String> logs() {
        return Stream.concat(cluster.daemons(Home.KEELSON).stream(), Stream.of(secondOperator))
                .flatMap(daemon -> Folders.read(daemon.log()).orElseThrow().lines())
                .filter(line -> !line.contains("reason=DiskLow"))
                .toList();
    }

    private static List<String> queriesOf(String title) {
        return Shipped.dashboard().items("/panels").stream()
                .filter(panel -> panel.text("/title").equals(title))
                .flatMap(panel -> panel.json().findValuesAsText("expr").stream())
                .toList();
    }

    /// As Grafana would send it. A variable with no choice is at "All".
    private static String withVariables(String query, Map<String, String> choices) {
        String text = query.replace("$__rate_interval", "1m");
        for (Resource variable : Shipped.dashboard().items("/templating/list")) {
            String name = variable.text("/name");
            text = text.replace("$" + name, choices.getOrDefault(name, variable.text("/allValue")));
        }
        return text;
    }
}
