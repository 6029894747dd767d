package io.keelson.authority.membership;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Spec;
import io.keelson.authority.ByteSize;
import io.keelson.authority.Lineage;
import io.keelson.authority.Notice;
import io.keelson.authority.Quorums;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/// Checks what the user asked for, and grants what fits.
public final class Specs {
    private static final long BLOCK_SIZE_BYTES = 4096;
    private static final long LARGEST_BYTES = 16L << 40;

    private Specs() {}

    public static Optional<Notice> problem(VolumeRequest request) {
        int minReplicas = minReplicas(request);
        if (request.sizeBytes() <= 0 || request.sizeBytes() > LARGEST_BYTES) {
            String allowed = "from 1 byte to " + ByteSize.describe(LARGEST_BYTES);
            return invalid("size is " + ByteSize.describe(request.sizeBytes()), allowed);
        }
        if (request.replicas() < 1) {
            return invalid("replicas is " + request.replicas(), "at least 1");
        }
        if (minReplicas < 1 || minReplicas > request.replicas()) {
            return invalid("minReplicas is " + minReplicas, "from 1 to replicas, which is " + request.replicas());
        }
        return Optional.empty();
    }

    private static Optional<Notice> invalid(String given, String allowed) {
        return Optional.of(Reason.INVALID_SPEC.because(
                "spec." + given + ", but must be " + allowed + ". Nothing was changed. Correct the spec."));
    }

    private static int minReplicas(VolumeRequest request) {
        return Objects.requireNonNullElse(request.minReplicas(), Quorums.defaultMinReplicas(request.replicas()));
    }

    /// The spec of a request that has no [#problem].
    public static Spec wanted(VolumeRequest request) {
        long sizeBytes = Math.ceilDiv(request.sizeBytes(), BLOCK_SIZE_BYTES) * BLOCK_SIZE_BYTES;
        return new Spec(sizeBytes, request.replicas(), minReplicas(request), request.claim(), request.setup());
    }

    public static Decision grant(VolumeState volume) {
        Optional<Notice> problem = problem(volume.request());
        if (problem.isPresent()) {
            return new Decision.Obstacle(ConditionType.ACCEPTED, problem.get());
        }
        Spec wanted = wanted(volume.request());
        // Once there are voters, only a ratification raises the value in force.
        int minReplicas =
                volume.epoch() == 0 ? wanted.minReplicas() : Math.min(volume.minReplicas(), wanted.minReplicas());
        long sizeBytes = volume.spec().sizeBytes();
        Decision whole = new Decision.GrantSpec(wanted, minReplicas);
        if (volume.members().isEmpty() || wanted.sizeBytes() == sizeBytes) {
            return whole;
        }
        String news = "The volume grew to " + ByteSize.describe(wanted.sizeBytes()) + ".";
        return holdSize(volume, sizeBytes, wanted.sizeBytes())
                .map(new Decision.GrantSpec(wanted.withSize(sizeBytes), minReplicas)::and)
                .orElseGet(() -> whole.and(Decision.event(Reason.RESIZED, news)));
    }

    /// Present if the size must stay, with what there is to say about that.
    private static Optional<Decision> holdSize(VolumeState volume, long sizeBytes, long wantedBytes) {
        String stays = " It stays at " + ByteSize.describe(sizeBytes) + ". ";
        if (wantedBytes < sizeBytes) {
            return Optional.of(
                    Decision.refuse(Reason.INVALID_SPEC, "A volume cannot shrink." + stays + "Set spec.size back."));
        }
        // A snapshot has one size, whichever authority its primary took it under.
        if (!volume.lineage().in(Lineage.State.WANTED).isEmpty()) {
            return Optional.of(Decision.none());
        }
        List<Member> cramped = volume.staying().stream()
                // A replica whose disk is gone is replaced on one that has room for the new size.
                .filter(member -> volume.disk(member).stream()
                        .anyMatch(disk -> !Placement.withinOvercommit(volume, disk, wantedBytes - sizeBytes)))
                .toList();
        String why = "The volume cannot grow to " + ByteSize.describe(wantedBytes) + ": there is no room for "
                + Member.describe(cramped) + "." + stays + "Make room on those disks, or replace those replicas.";
        return cramped.isEmpty() ? Optional.empty() : Optional.of(Decision.refuse(Reason.TOO_LITTLE_SPACE, why));
    }
}
