package io.keelson.cli.status;

import static io.keelson.kube.objects.Metadata.nameOf;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.keelson.authority.Authority.Primary;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Table;
import io.keelson.crds.Condition;
import io.keelson.crds.Scrub;
import io.keelson.crds.Session;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.VolumeStatus.Attachment;
import io.keelson.kube.objects.Sizes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// One volume of the overview.
///
/// @param primary the node of the primary
/// @param notes what is wrong or under way, in a word or two each
record VolumeLine(
        String name,
        VolumeStatus.Phase phase,
        @JsonIgnore Trouble trouble,
        int inSync,
        int replicas,
        long sizeBytes,
        long epoch,
        @Nullable String primary,
        @Nullable String attachedTo,
        @Nullable String claim,
        @Nullable String lastScrub,
        List<String> notes) {
    static final Comparator<VolumeLine> WORST_FIRST = Comparator.comparing(VolumeLine::trouble)
            .thenComparingInt(line -> line.trouble() == Trouble.DEGRADED ? line.inSync() : 0)
            .thenComparing(line -> line.notes().isEmpty())
            .thenComparing(VolumeLine::name);

    /// Worst first.
    enum Trouble {
        UNAVAILABLE,
        DAMAGED,
        DEGRADED,
        PENDING,
        HELD_BACK,
        NONE;

        String words() {
            return switch (this) {
                case HELD_BACK -> "healthy but waiting for something";
                case NONE -> "healthy";
                default -> name().toLowerCase(Locale.ROOT);
            };
        }
    }

    static VolumeLine of(Volume volume, List<Session> sessions) {
        Optional<VolumeStatus> status = Optional.ofNullable(volume.getStatus());
        return new VolumeLine(
                nameOf(volume),
                Resources.phase(volume),
                troubleOf(volume),
                status.map(VolumeStatus::inSync).orElse(0),
                volume.getSpec().replicas(),
                status.map(VolumeStatus::authority)
                        .map(authority -> authority.granted().sizeBytes())
                        .orElseGet(volume.getSpec()::sizeBytes),
                status.map(VolumeStatus::epoch).orElse(0L),
                status.map(VolumeStatus::primary).map(Primary::node).orElse(null),
                status.map(VolumeStatus::attachment).map(Attachment::node).orElse(null),
                volume.claim().orElse(null),
                Resources.lastScrub(volume)
                        .map(scrub -> scrub.result() + " at " + scrub.finishedAt())
                        .orElse(null),
                notes(volume, sessions));
    }

    private static Trouble troubleOf(Volume volume) {
        Trouble byPhase = switch (Resources.phase(volume)) {
            case Unavailable -> Trouble.UNAVAILABLE;
            case Degraded -> Trouble.DEGRADED;
            case Pending -> Trouble.PENDING;
            case Healthy -> Resources.obstacles(volume).isEmpty() ? Trouble.NONE : Trouble.HELD_BACK;
        };
        return byPhase != Trouble.UNAVAILABLE && lostBlocks(volume) > 0 ? Trouble.DAMAGED : byPhase;
    }

    private static long lostBlocks(Volume volume) {
        return Resources.lastScrub(volume).map(Scrub.Finished::lostBlocks).orElse(0L);
    }

    private static List<String> notes(Volume volume, List<Session> sessions) {
        var notes = new ArrayList<String>();
        if (lostBlocks(volume) > 0) {
            notes.add("lost blocks: " + lostBlocks(volume));
        }
        volume.conditions().stream()
                .filter(condition -> condition.needsAttention()
                        || (!condition.holds() && condition.type().equals(Condition.READY)))
                .map(Condition::reason)
                .distinct()
                .forEach(notes::add);
        sessions.stream()
                .map(session -> session.getSpec().replica())
                .distinct()
                .flatMap(replica -> Resources.session(volume, replica, sessions).stream())
                .forEach(session -> notes.add(
                        session.getSpec().kind() + " " + session.getStatus().percent() + "%"));
        Optional.ofNullable(volume.getStatus())
                .map(VolumeStatus::filled)
                .ifPresent(share -> notes.add(share + " filled"));
        if (volume.isMarkedForDeletion()) {
            notes.add(volume.discarded() ? "deleted; kept for its snapshots" : "being deleted");
        }
        return notes;
    }

    static Table table(List<VolumeLine> volumes, boolean wide) {
        return new Table()
                .column("VOLUME", volumes, VolumeLine::name)
                .column("PHASE", volumes, VolumeLine::phase)
                .column("IN-SYNC", volumes, volume -> volume.inSync + "/" + volume.replicas)
                .column("SIZE", volumes, volume -> Sizes.format(volume.sizeBytes))
                .column("PRIMARY", volumes, VolumeLine::primary)
                .column("ATTACHED", volumes, VolumeLine::attachedTo)
                .column("CLAIM", volumes, VolumeLine::claim)
                .columnIf(wide, "EPOCH", volumes, VolumeLine::epoch)
                .columnIf(wide, "LAST-SCRUB", volumes, VolumeLine::lastScrub)
                .column("NOTE", volumes, volume -> String.join("; ", volume.notes));
    }
}
