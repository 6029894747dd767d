package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Spec;
import io.keelson.authority.Plan.ConditionType;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/// Checks what the user asked for, and grants what fits.
final class Specs {
    private static final long BLOCK_SIZE_BYTES = 4096;
    private static final long LARGEST_BYTES = 16L << 40;

    private Specs() {}

    static Optional<Notice> problem(VolumeRequest request) {
        int minReplicas = minReplicas(request);
        if (request.sizeBytes() <= 0 || request.sizeBytes() > LARGEST_BYTES) {
            return invalid("size is " + Words.size(request.sizeBytes()), "from 1 byte to " + Words.size(LARGEST_BYTES));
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
    static Spec wanted(VolumeRequest request) {
        long sizeBytes = Math.ceilDiv(request.sizeBytes(), BLOCK_SIZE_BYTES) * BLOCK_SIZE_BYTES;
        return new Spec(sizeBytes, request.replicas(), minReplicas(request), request.claim(), request.setup());
    }

    static void grant(Pass pass) {
        Optional<Notice> problem = problem(pass.request);
        if (problem.isPresent()) {
            pass.obstruct(ConditionType.ACCEPTED, problem.get());
            return;
        }
        Draft draft = pass.draft;
        Spec wanted = wanted(pass.request);
        long sizeBytes = draft.members.isEmpty() ? wanted.sizeBytes() : resize(pass, wanted.sizeBytes());
        draft.spec = wanted.withSize(sizeBytes);
        // Once there are voters, only a ratification raises the value in force.
        draft.minReplicas = draft.epoch == 0 ? wanted.minReplicas() : Math.min(draft.minReplicas, wanted.minReplicas());
    }

    private static long resize(Pass pass, long wantedBytes) {
        long sizeBytes = pass.draft.spec.sizeBytes();
        if (wantedBytes == sizeBytes) {
            return sizeBytes;
        }
        String stays = " It stays at " + Words.size(sizeBytes) + ". ";
        if (wantedBytes < sizeBytes) {
            pass.obstruct(
                    ConditionType.ACCEPTED,
                    Reason.INVALID_SPEC.because("A volume cannot shrink." + stays + "Set spec.size back."));
            return sizeBytes;
        }
        // A snapshot has one size, whichever authority its primary took it under.
        if (!pass.draft.lineage.in(Lineage.State.WANTED).isEmpty()) {
            return sizeBytes;
        }
        List<Member> cramped = pass.draft.staying().stream()
                // A replica whose disk is gone is replaced on one that has room for the new size.
                .filter(member -> pass.disk(member).isPresent())
                .filter(member -> !Placement.canGrow(pass, member, wantedBytes - sizeBytes))
                .toList();
        if (!cramped.isEmpty()) {
            pass.obstruct(
                    ConditionType.ACCEPTED,
                    Reason.TOO_LITTLE_SPACE.because("The volume cannot grow to " + Words.size(wantedBytes)
                            + ": there is no room for " + Words.replicas(cramped) + "." + stays
                            + "Make room on those disks, or replace those replicas."));
            return sizeBytes;
        }
        pass.events.add(Reason.RESIZED.because("The volume grew to " + Words.size(wantedBytes) + "."));
        return wantedBytes;
    }
}
