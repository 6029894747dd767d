package io.keelson.cli.base;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.authority.Durations;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Heartbeats;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/// Who is running now, by the Leases. A StorageNode says so only seconds later, and only while an operator runs.
///
/// @param nodes those whose agents were seen to renew their Leases
public record Liveness(Set<String> nodes, boolean operatorRuns) {
    /// Four beats.
    private static final Duration TIMEOUT = StorageNode.HEARTBEAT.multipliedBy(4);

    private static final Duration OPERATOR_SILENCE = Duration.ofSeconds(20);
    private static final Duration PAUSE = Duration.ofMillis(250);
    public static final String LEASES = "/apis/coordination.k8s.io/v1/leases?labelSelector=";

    /// Watches until these nodes and the operator have each had a beat, or should have. No clocks are compared.
    public static Liveness take(Cluster cluster, Collection<String> awaited) {
        List<JsonNode> agentsBefore = cluster.items(LEASES + Names.NODE_LABEL);
        List<JsonNode> operatorsBefore = operators(cluster);
        long startNanos = System.nanoTime();
        while (true) {
            LockSupport.parkNanos(PAUSE.toNanos());
            boolean overdue = System.nanoTime() - startNanos > TIMEOUT.toNanos();
            Set<String> nodes = renewed(agentsBefore, cluster.items(LEASES + Names.NODE_LABEL));
            boolean operatorRuns = !renewed(operatorsBefore, operators(cluster)).isEmpty();
            if (overdue || (nodes.containsAll(awaited) && operatorRuns)) {
                return new Liveness(nodes, operatorRuns);
            }
        }
    }

    /// When an operator that has fallen silent was last heard, by its own clock. That may differ from this machine's,
    /// so only a Lease that also stands still counts. Absent too if it has no Lease, or that may not be read.
    public static Optional<Instant> operatorSilentSince(Cluster cluster) {
        List<JsonNode> leases = Calls.unlessForbidden(() -> operators(cluster)).orElse(List.of());
        return leases.stream()
                .filter(lease -> lease.at("/spec/renewTime").isTextual())
                .map(lease -> Instant.parse(lease.at("/spec/renewTime").asText()))
                .max(Comparator.naturalOrder())
                .filter(beat -> Durations.isOver(OPERATOR_SILENCE, beat, Instant.now()))
                .filter(_ -> !operatorRenews(cluster, leases));
    }

    private static boolean operatorRenews(Cluster cluster, List<JsonNode> before) {
        for (int look = 0; look < StorageNode.HEARTBEAT.dividedBy(PAUSE); look++) {
            LockSupport.parkNanos(PAUSE.toNanos());
            if (!renewed(before, operators(cluster)).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private static List<JsonNode> operators(Cluster cluster) {
        return cluster.items(LEASES + Heartbeats.OPERATOR_LABEL);
    }

    private static Set<String> renewed(List<JsonNode> before, List<JsonNode> now) {
        Set<String> seen = before.stream().map(Liveness::version).collect(Collectors.toSet());
        return now.stream()
                .filter(lease -> !seen.contains(version(lease)))
                .map(lease -> lease.at("/spec/holderIdentity").asText())
                .collect(Collectors.toSet());
    }

    private static String version(JsonNode lease) {
        return lease.at("/metadata/resourceVersion").asText();
    }
}
