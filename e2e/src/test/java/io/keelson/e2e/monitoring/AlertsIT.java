package io.keelson.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// The alert rules and their remedies. It needs no cluster.
class AlertsIT {
    private static final Path CASES = Build.root().resolve("e2e/src/test/resources/monitoring/alerts-test.yaml");

    private final List<Resource> alerts = Shipped.alerts();

    @Test
    void prometheusAcceptsTheRules() {
        assertThat(Command.of("promtool", "check", "rules", "--lint-fatal", Shipped.RULES)
                        .run())
                .contains("SUCCESS: " + alerts.size() + " rules found");
    }

    @Test
    void eachAlertFiresWhenItShouldAndOnlyThen() {
        assertThat(Command.of("promtool", "test", "rules", CASES).run()).contains("SUCCESS");

        List<Resource> cases = Shipped.yaml(CASES).items("/tests");
        assertThat(alerts)
                .extracting(alert -> alert.text("/alert"))
                .allSatisfy(name -> assertThat(cases)
                        .as("a case in which %s is silent, and then fires", name)
                        .anyMatch(each ->
                                each.text("/alert_rule_test/0/alertname").equals(name)
                                        && !each.has("/alert_rule_test/0/exp_alerts")
                                        && each.text("/promql_expr_test/0/expr").contains('"' + name + '"')
                                        && each.has("/promql_expr_test/0/exp_samples")));
    }

    @Test
    void eachAlertLinksToARemedyThatGivesItsSeverityAndDelay() {
        assertThat(Shipped.find(Shipped.page(), "\n### (Keelson\\w+)\n"))
                .containsExactlyElementsOf(
                        alerts.stream().map(alert -> alert.text("/alert")).toList());
        assertThat(alerts).allSatisfy(alert -> {
            String name = alert.text("/alert");
            String delay = alert.has("/for") ? "after " + alert.text("/for") : "at once";
            assertThat(alert.text("/annotations/runbook_url")).isEqualTo("docs/monitoring.md#" + anchor(name));
            assertThat(Shipped.page())
                    .contains("### %s\n\n*%s, %s.*".formatted(name, alert.text("/labels/severity"), delay));
        });
    }

    @Test
    void eachLinkOfTheRemediesLeadsToAHeading() {
        assertThat(Shipped.find(Shipped.page(), "]\\(([^)]+)\\)")).isNotEmpty().allSatisfy(link -> {
            String[] parts = link.split("#", 2);
            Path file = parts[0].isEmpty() ? Shipped.PAGE : Shipped.PAGE.resolveSibling(parts[0]);
            assertThat(file).exists();
            if (parts.length > 1) {
                assertThat(Shipped.find(Folders.read(file).orElseThrow(), "(?m)^#+ (.*)"))
                        .map(AlertsIT::anchor)
                        .contains(parts[1]);
            }
        });
    }

    @Test
    void prometheusAcceptsTheManualsOwnConfiguration(@TempDir Path directory) {
        String settings =
                Shipped.find(Shipped.page(), "(?s)```yaml\n(rule_files:.*?)```").getFirst();
        // Debian builds Prometheus without its discovery of pods.
        Path file = Folders.write(
                directory.resolve("prometheus.yml"), settings.replaceAll(" *kubernetes_sd_configs:\n.*\n", ""));

        assertThat(Command.of("promtool", "check", "config", "--syntax-only", file)
                        .run())
                .contains("SUCCESS");
    }

    private static String anchor(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^-\\w ]", "").replace(' ', '-');
    }
}
