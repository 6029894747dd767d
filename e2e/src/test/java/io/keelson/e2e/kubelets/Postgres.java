package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.e2e.cluster.Resource;
import io.keelson.e2e.system.Command;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/// PostgreSQL on a claim, with pgbench's tables.
record Postgres(Kubectl kubectl) {
    static final String CLAIM = "data-postgres-0";
    static final int CLIENTS = 4;
    private static final String POD = "postgres-0";
    private static final Pattern PROCESSED = Pattern.compile("transactions actually processed: (\\d+)");

    static Postgres create(Kubectl kubectl, String node) {
        kubectl.apply(Kubectl.manifest("postgres", Map.of("NODE", node)));
        var postgres = new Postgres(kubectl);
        postgres.awaitPod(node::equals);
        postgres.exec("pgbench", "--initialize", "--quiet");
        return postgres;
    }

    Resource awaitPod(Predicate<String> onNode) {
        return kubectl.awaitReadyPod("postgres", onNode);
    }

    /// The pod's status may be from before its node went down, so only an answer counts.
    void awaitAnswer() {
        kubectl.await(
                "PostgreSQL to answer", () -> command("pg_isready").attempt().status() == 0);
    }

    /// Returns once it has committed some hundreds of transactions.
    void startPgbench(String node) {
        long enough = transactions() + 500;
        String address = kubectl.get("pod", POD).text("/status/podIP");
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
        kubectl.run("delete", "statefulset/postgres", "pvc/" + CLAIM, "--timeout=2m");
    }

    private String query(String sql) {
        return exec("psql", "--no-align", "--tuples-only", "--command", sql);
    }

    private String exec(Object... command) {
        return command(command).run();
    }

    private Command command(Object... command) {
        return kubectl.command("exec", POD, "--").with(command);
    }
}
