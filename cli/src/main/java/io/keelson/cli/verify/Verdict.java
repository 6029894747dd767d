package io.keelson.cli.verify;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.keelson.cli.base.Resources;
import io.keelson.crds.Scrub;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Sizes;

/// The answer of `verify`. Its fields are those of `-o json`.
///
/// @param verified all replicas that the volume should have were read, and now hold the same, undamaged data
record Verdict(
        String volume,
        boolean verified,
        Scrub.Result result,
        String message,
        long checkedBytes,
        long repaired,
        long lostBlocks) {
    /// A scrub vouches for the replicas that there are. Whether those are all that were asked for is judged here.
    static Verdict of(Volume volume, Scrub.Finished scrub, long repairedBefore) {
        int present = volume.authority().map(known -> known.voters().size()).orElse(0);
        int wanted = volume.getSpec().replicas();
        long repaired = scrub.repaired() + repairedBefore;
        Scrub.Result result = scrub.result();
        String message = requireNonNullElse(scrub.message(), "");
        if (repairedBefore > 0) {
            result = result == Scrub.Result.Clean ? Scrub.Result.Repaired : result;
            message += " The scrub just before this one repaired %d blocks and files.".formatted(repairedBefore);
        }
        boolean whole = result.whole();
        if (whole && present < wanted) {
            whole = false;
            result = Scrub.Result.Incomplete;
            message = "Only %d of %d replicas count so far. Those hold the same, undamaged data."
                    .formatted(present, wanted);
        }
        return new Verdict(nameOf(volume), whole, result, message, scrub.checkedBytes(), repaired, scrub.lostBlocks());
    }

    static Verdict unread(Volume volume) {
        String message =
                "The volume cannot serve, so its replicas cannot be compared. " + Resources.explanation(volume);
        return new Verdict(nameOf(volume), false, Scrub.Result.Incomplete, message, 0, 0, 0);
    }

    String text() {
        String next = switch (result) {
            case Clean, Repaired -> "";
            case Incomplete, Differed ->
                "Verify it again once kubectl keelson status %s shows every replica in sync.".formatted(volume);
            case Damaged ->
                "kubectl describe kvol %s gives the first offset. Restore those files from a backup.".formatted(volume);
        };
        String outcome = verified ? "verified" : "NOT verified";
        return "%s is %s: %s, after comparing %s.\n%s\n%s"
                .formatted(volume, outcome, result, Sizes.format(checkedBytes), message, next);
    }
}
