package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.system.Command;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/// PostgreSQL on a claim, with pgbench's tables.
record Postgres(Kubectl kubectl, String app) {
    static final String CLAIM = "data-postgres-0";
    static final int CLIENTS = 4;
    private static final Pattern PROCESSED = Pattern.compile("transactions actually processed: (\\d+)");

    static Postgres create(Kubectl kubectl, String node) {
        var postgres = start(kubectl, "postgres", node);
        postgres.exec("pgbench", "--initialize", "--quiet");
        return postgres;
    }

    /// On the claim `data-APP-0`, which is made if there is none.
    static Postgres start(Kubectl kubectl, String app, String node) {
        kubectl.apply(Kubectl.manifest("postgres", Map.of("APP", app, "NODE", node)));
        var postgres = new Postgres(kubectl, app);
        postgres.awaitPod(node::equals);
        return postgres;
    }

    long diskMebibytes() {
        return (Long.parseLong(exec("stat", "-f", "-c", "%b", "/data")) * 4096) >> 20;
    }

    Resource awaitPod(Predicate<String> onNode) {
        return kubectl.awaitReadyPod(app, onNode);
    }

    /// The pod's status may be from before its node went down, so only an answer counts.
    void awaitAnswer() {
        kubectl.await(
                "PostgreSQL to answer", () -> command("pg_isready").attempt().status() == 0);
    }

    /// Returns once it has committed some hundreds of transactions.
    void startPgbench(String node) {
        long enough = transactions() + 500;
        String address = kubectl.get("pod", app + "-0").text("/status/podIP");
        kubectl.apply(Kubectl.manifest(
                "pgbench", Map.of("NODE", node, "ADDRESS", address, "CLIENTS", Integer.toString(CLIENTS))));
        kubectl.await("pgbench to commit", () -> transactions() >= enough);
    }

    /// The commits that pgbench was told of before it lost the server.
    long awaitPgbenchCommits() {
        MatchResult summary = kubectl.awaitOne(
                "pgbench to end",
                () -> PROCESSED
                        .matcher(kubectl.run("logs", "pgbench"))
                        .results()
                        .findFirst());
        kubectl.run("delete", "pod", "pgbench");
        return Long.parseLong(summary.group(1));
    }

    long transactions() {
        return Long.parseLong(query("select count(*) from pgbench_history"));
    }

    /// Each transaction adds the same amount to four tables.
    void assertConsistent() {
        assertThat(query("""
                        select sum(delta) from pgbench_history
                        union select sum(abalance) from pgbench_accounts
                        union select sum(tbalance) from pgbench_tellers
                        union select sum(bbalance) from pgbench_branches""")).hasLineCount(1);
        String findings = exec("pg_amcheck", "--install-missing", "--heapallindexed", "--parent-check");
        assertThat(findings.lines()).allMatch(line -> line.contains("already exists, skipping"));
    }

    void delete() {
        kubectl.run("delete", "statefulset/" + app, "pvc/data-" + app + "-0", kubectl.timeout());
    }

    private String query(String sql) {
        return exec("psql", "--no-align", "--tuples-only", "--command", sql);
    }

    String exec(Object... command) {
        return command(command).run();
    }

    private Command command(Object... command) {
        return kubectl.command("exec", app + "-0", "--").with(command);
    }
}
