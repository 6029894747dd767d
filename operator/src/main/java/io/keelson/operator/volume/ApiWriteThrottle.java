package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Volume;
import io.keelson.operator.controller.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Consumer;

/// Orders the work when many volumes start or fail over at once, and the API server is the limit. Elections go first.
/// New volumes start a few at a time, since one whose steps are slow outlasts the planner's waits and then needs a
/// second election or a rebuild. What only describes a volume waits. None of this decides what is safe.
final class ApiWriteThrottle {
    /// With this many volumes under way, descriptions and further new volumes wait.
    static final int BURST = 12;

    /// A volume that has taken no step for this long waits for something other than the API server.
    static final Duration STALLED = Duration.ofSeconds(3);

    static final Duration LONGEST_WAIT = Duration.ofSeconds(20);

    /// One volume's end and the next one's start leave a gap, which is not the end of the burst.
    private static final Duration COOLDOWN = Duration.ofSeconds(2);

    private static final Duration REVIEW = Duration.ofSeconds(1);

    private static final Set<Reason> PASSING = Set.of(Reason.CREATING, Reason.ELECTING, Reason.ATTACHING);

    private final Clock clock;
    private final Consumer<String> wake;
    private final Map<String, Instant> lastSteps = new HashMap<>();
    private final SequencedSet<String> unstarted = new LinkedHashSet<>();
    private final Map<String, Instant> postponed = new HashMap<>();
    private Instant lastBurst = Instant.MIN;
    private boolean reviewIsDue;

    /// @param wake asks for a pass over the named volume
    ApiWriteThrottle(Clock clock, Consumer<String> wake) {
        this.clock = clock;
        this.wake = wake;
    }

    /// Whether a new volume may start. If not, it is woken when its turn has come.
    synchronized boolean admits(String volume) {
        if (!lastSteps.containsKey(volume) && lastSteps.size() >= BURST) {
            unstarted.add(volume);
            return false;
        }
        stepped(volume);
        return true;
    }

    /// Takes the outcome of a pass whose authority is in the API server.
    void passed(Volume volume, Plan plan) {
        String name = nameOf(volume);
        if (plan.conditions().stream()
                .noneMatch(condition -> PASSING.contains(condition.notice().reason()))) {
            finished(name);
        } else if (!volume.authority().equals(Optional.ofNullable(plan.authority()))) {
            stepped(name);
        }
    }

    /// The volume has a new authority, and more steps are to come.
    synchronized void stepped(String volume) {
        lastSteps.put(volume, clock.monotonic());
        scheduleReview();
        if (lastSteps.size() >= BURST) {
            lastBurst = clock.monotonic();
        }
    }

    /// The volume serves, or waits for something that may take long.
    void finished(String volume) {
        synchronized (this) {
            lastSteps.remove(volume);
        }
        startMore();
    }

    /// Whether the volume's description should wait. If so, the volume is woken when it no longer should.
    synchronized boolean postpones(String volume) {
        if (holdsBack(postponed.computeIfAbsent(volume, _ -> clock.monotonic()))) {
            scheduleReview();
            return true;
        }
        postponed.remove(volume);
        return false;
    }

    /// Whether what has been ready to be written since that time should wait longer.
    synchronized boolean holdsBack(Instant since) {
        Instant now = clock.monotonic();
        return now.isBefore(lastBurst.plus(COOLDOWN)) && now.isBefore(since.plus(LONGEST_WAIT));
    }

    /// There is no timer while nothing is under way or waits.
    private synchronized void scheduleReview() {
        if (!reviewIsDue && !(lastSteps.isEmpty() && unstarted.isEmpty() && postponed.isEmpty())) {
            reviewIsDue = true;
            var _ = clock.schedule(REVIEW, this::review);
        }
    }

    private void review() {
        dropStalled();
        startMore();
        duePostponed().forEach(wake);
        synchronized (this) {
            reviewIsDue = false;
            scheduleReview();
        }
    }

    private synchronized void dropStalled() {
        lastSteps.values().removeIf(step -> clock.monotonic().isAfter(step.plus(STALLED)));
    }

    /// One that gets no pass has been deleted, and is forgotten after a while.
    private synchronized List<String> duePostponed() {
        List<String> due = postponed.entrySet().stream()
                .filter(entry -> !holdsBack(entry.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        postponed.values().removeIf(since -> clock.monotonic().isAfter(since.plus(LONGEST_WAIT.multipliedBy(2))));
        return due;
    }

    /// Waking takes the framework's lock, so it is done outside this one.
    private void startMore() {
        takeStartable().forEach(wake);
    }

    private synchronized List<String> takeStartable() {
        List<String> next =
                unstarted.stream().limit(Math.max(0, BURST - lastSteps.size())).toList();
        next.forEach(unstarted::remove);
        next.forEach(this::stepped);
        return next;
    }
}
