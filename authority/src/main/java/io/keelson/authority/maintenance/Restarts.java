package io.keelson.authority.maintenance;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.ReplicaPhase;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The order of an upgrade: one agent at a time, and the next when its replicas are in sync.
public final class Restarts {
    /// The longest that the last agent takes to stop. An outage that began earlier is none of the restart's doing.
    private static final Duration STOPPING = Duration.ofMinutes(1);

    private Restarts() {}

    /// @param advancing every replica that is behind is being filled
    public record Lag(boolean advancing, String message) {}

    /// A set of agents that Kubernetes restarts one by one, but with no regard for other sets.
    ///
    /// @param outdated some of its agents are to be replaced
    /// @param available all its agents have been ready for long enough
    public record Group(String name, boolean outdated, boolean available) {}

    /// @param ready it runs, its replicas have come in sync, and it is not being stopped
    /// @param placed false while it waits for its node, such as for an agent of another group to leave that
    /// @param permitted it may be stopped
    public record Agent(String name, String group, String node, boolean ready, boolean placed, boolean permitted) {}

    private record Behind(VolumeSummary volume, Member member) {
        boolean advancing() {
            ReplicaPhase phase = volume.phase(member);
            boolean full =
                    volume.plan().condition(Plan.ConditionType.PLACED).notice().reason() == Reason.DISK_FULL;
            return !full && (phase == ReplicaPhase.CATCHING_UP || phase == ReplicaPhase.REBUILDING);
        }
    }

    /// What a node whose agent was replaced at `restarted` still waits for.
    public static Optional<Lag> lag(String node, Instant restarted, List<VolumeSummary> volumes) {
        List<Behind> behind = volumes.stream()
                .filter(volume -> volume.authority().epoch() > 0 && !wasDownBefore(volume, restarted))
                .flatMap(volume -> volume.membersOn(node)
                        .filter(member -> volume.phase(member) != ReplicaPhase.IN_SYNC)
                        .map(member -> new Behind(volume, member)))
                .toList();
        return behind.stream()
                .min(Comparator.comparing(Behind::advancing)
                        .thenComparing(each -> each.member().replica()))
                .map(worst -> new Lag(worst.advancing(), explain(worst, behind.size() - 1)));
    }

    private static boolean wasDownBefore(VolumeSummary volume, Instant restarted) {
        Instant since = volume.unreadySince();
        return since != null && since.isBefore(restarted.minus(STOPPING));
    }

    private static String explain(Behind worst, int others) {
        VolumeSummary volume = worst.volume();
        Plan.Condition placed = volume.plan().condition(Plan.ConditionType.PLACED);
        Optional<String> cause =
                volume.outage().or(() -> Optional.of(placed.notice().message()).filter(_ -> !placed.holds()));
        return "An upgrade waits for the " + volume.describe() + (others == 0 ? "" : " and " + others + " more") + ": "
                + volume.describe(worst.member()) + "."
                + cause.map(why -> " " + why).orElse("");
    }

    /// The group whose turn it is. One that has it keeps it until all its agents are new and available.
    public static Optional<String> turn(@Nullable String holder, List<Group> groups) {
        return groups.stream()
                .filter(group -> group.name().equals(holder) && (group.outdated() || !group.available()))
                .findFirst()
                .or(() -> groups.stream()
                        .filter(Group::outdated)
                        .min(Comparator.comparing(Group::available).thenComparing(Group::name)))
                .map(Group::name);
    }

    /// The agents that may be stopped now. Kubernetes stops all that change their group at once, so those go first,
    /// and singly.
    public static Set<String> permits(Group holder, List<Agent> agents) {
        List<Agent> own = agents.stream()
                .filter(agent -> agent.group().equals(holder.name()) && agent.placed())
                .toList();
        List<Agent> others = agents.stream()
                .filter(agent -> !agent.group().equals(holder.name()))
                .toList();
        boolean othersBusy = others.stream()
                .anyMatch(other -> other.permitted() || (!other.ready() && !awaitsAnother(other, agents)));
        if (!holder.outdated() || othersBusy) {
            return Set.of();
        }
        return own.stream()
                .filter(agent -> others.stream().anyMatch(other -> other.node().equals(agent.node())))
                .map(Agent::name)
                .min(Comparator.naturalOrder())
                .map(Set::of)
                .orElseGet(() -> own.stream().map(Agent::name).collect(Collectors.toSet()));
    }

    private static boolean awaitsAnother(Agent agent, List<Agent> agents) {
        return !agent.placed()
                && agents.stream().filter(Agent::placed).map(Agent::node).anyMatch(agent.node()::equals);
    }
}
