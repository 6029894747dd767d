package io.keelson.operator.cluster;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What a Node's taints say of it.
public final class Taints {
    private static final String NO_SCHEDULE = "NoSchedule";

    public static final Taint CORDON = new Taint(NO_SCHEDULE, "node.kubernetes.io/unschedulable", null, null);

    /// Karpenter neither evicts nor waits for a pod that tolerates it.
    public static final Taint KARPENTER = new Taint(NO_SCHEDULE, "karpenter.sh/disrupted", null, null);

    /// The autoscalers that taint a node in place of cordoning it, before they drain it.
    private static final Set<String> REMOVAL = Set.of("ToBeDeletedByClusterAutoscaler", KARPENTER.getKey());

    private Taints() {}

    public static boolean announceRemoval(@Nullable Node host) {
        return of(host).anyMatch(taint -> REMOVAL.contains(taint.getKey()));
    }

    /// The key of a taint that keeps the node for other work, and not just tells of its state.
    static Optional<String> reserving(@Nullable Node host, List<Toleration> tolerated) {
        return of(host).filter(taint -> NO_SCHEDULE.equals(taint.getEffect()) && !tolerate(tolerated, taint))
                .map(Taint::getKey)
                .filter(key -> !key.startsWith("node.kubernetes.io/") && !REMOVAL.contains(key))
                .findFirst();
    }

    public static boolean tolerate(List<Toleration> tolerations, Taint taint) {
        return tolerations.stream()
                .anyMatch(each -> covers(each.getEffect(), taint.getEffect())
                        && covers(each.getKey(), taint.getKey())
                        && ("Exists".equals(each.getOperator())
                                || text(each.getValue()).equals(text(taint.getValue()))));
    }

    private static boolean covers(@Nullable String tolerated, String actual) {
        return text(tolerated).isEmpty() || actual.equals(tolerated);
    }

    private static String text(@Nullable String field) {
        return requireNonNullElse(field, "");
    }

    private static Stream<Taint> of(@Nullable Node host) {
        return host == null || host.getSpec() == null ? Stream.empty() : host.getSpec().getTaints().stream();
    }
}
