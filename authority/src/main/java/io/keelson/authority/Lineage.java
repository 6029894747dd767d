package io.keelson.authority;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The part of an [Authority] that says which snapshots a volume has, who may read them, and where its data came
/// from. Only an entry orders anything: a snapshot that is missing here is left alone.
///
/// @param lastNumber the highest number that a snapshot was given; none is given twice
/// @param snapshots in order of number
/// @param origin absent for a volume that began empty
/// @param discarded the volume is deleted and stays only for its snapshots, so the primary zeroes its live data
public record Lineage(
        long lastNumber,
        List<Snapshot> snapshots,
        List<Grant> grants,
        @Nullable Origin origin,
        boolean discarded) {
    public static final Lineage NONE = new Lineage(0, List.of(), List.of(), null, false);

    /// The most snapshots that people can take of one volume.
    public static final int MOST_SNAPSHOTS = 256;

    /// The most clones and exports that read one volume at a time. Each has a hidden snapshot meanwhile.
    public static final int MOST_CLONES = 32;

    /// What stands for a volume's ID in a grant or an origin of a transfer begins so. No volume's ID does.
    static final String TRANSFER_PREFIX = "transfer/";

    public Lineage {
        snapshots = List.copyOf(snapshots);
        grants = List.copyOf(grants);
    }

    public enum State {
        /// The attached node is writing out its filesystem. The primary does nothing yet.
        FLUSHING,
        /// The primary takes it, unless its log has it.
        WANTED,
        /// It was committed, and is never taken again: a second one would hold other data.
        TAKEN,
        /// The primary drops it, if its log has it.
        DROPPING
    }

    /// @param name that of its Snapshot; if it is hidden, the ID of the clone that it is for
    /// @param timeMillis when it was taken; until then, when it was asked for
    /// @param sizeBytes the volume's size when it was taken; 0 until then
    /// @param epoch the one in which it was seen to be taken; 0 until then
    public record Snapshot(
            long number, String name, boolean hidden, State state, long timeMillis, long sizeBytes, long epoch) {
        public Snapshot in(State next) {
            return new Snapshot(number, name, hidden, next, timeMillis, sizeBytes, epoch);
        }

        /// For one whose own name is unknown, in doubt or taken.
        public Snapshot foundIn(String volumeName) {
            return new Snapshot(number, volumeName + "-found-" + number, false, state, timeMillis, sizeBytes, epoch);
        }
    }

    /// Lets the nodes of a new volume read one snapshot, and keeps that snapshot meanwhile.
    public record Grant(
            @Required @JsonPropertyDescription("The ID of the new volume, or transfer/NAME for an export.")
            String volumeId,

            @Required @JsonPropertyDescription("Its name.") String volumeName,

            @JsonPropertyDescription("The number of the snapshot.")
            long snapshot,

            @JsonPropertyDescription("The nodes that may read it.")
            List<String> nodes) {
        public Grant {
            nodes = Lists.orEmpty(nodes);
        }

        /// Then `volumeName` is that of a transfer: see [Transfers].
        public boolean forExport() {
            return volumeId.startsWith(TRANSFER_PREFIX);
        }
    }

    /// The snapshot that a volume is filled from. Its number is known before the first epoch. The volume is not
    /// attached until it is `filled`, and then `nodes` is empty.
    public record Origin(
            @Required
            @JsonPropertyDescription("The ID of the volume that has the snapshot, or transfer/NAME for an import.")
            String volumeId,

            @Required @JsonPropertyDescription("Its name.") String volumeName,

            @JsonPropertyDescription("The name of the snapshot. Absent for a clone.") @Nullable
            String snapshotName,

            @JsonPropertyDescription("Its number, once it is taken and granted.")
            long snapshot,

            @JsonPropertyDescription("Its size.") long sizeBytes,

            @JsonPropertyDescription("The node of the source's primary.") @Nullable
            String primaryNode,

            @JsonPropertyDescription("The nodes of the source's replicas.")
            List<String> nodes,

            @JsonPropertyDescription("This volume holds all of it, and no longer depends on it.")
            boolean filled) {
        public Origin {
            nodes = Lists.orEmpty(nodes);
        }

        /// Then `volumeName` is that of a transfer, and there is no snapshot: see [Transfers].
        public boolean fromImport() {
            return volumeId.startsWith(TRANSFER_PREFIX);
        }

        public String describe() {
            if (fromImport()) {
                return "the imported image";
            }
            return snapshotName == null ? "volume " + volumeName : "snapshot " + snapshotName;
        }
    }

    /// The snapshot that a person took under this name, unless it is being dropped.
    public Optional<Snapshot> named(String name) {
        return find(name, false);
    }

    public Optional<Snapshot> numbered(long number) {
        return snapshots.stream().filter(entry -> entry.number() == number).findFirst();
    }

    public List<Snapshot> in(State state) {
        return snapshots.stream().filter(entry -> entry.state() == state).toList();
    }

    /// All but those that are being dropped.
    public List<Snapshot> kept() {
        return snapshots.stream()
                .filter(entry -> entry.state() != State.DROPPING)
                .toList();
    }

    /// The origin, while the volume does not hold all of it.
    public Optional<Origin> filling() {
        return Optional.ofNullable(origin).filter(source -> !source.filled());
    }

    public Optional<Grant> grantTo(String volumeId) {
        return grants.stream()
                .filter(grant -> grant.volumeId().equals(volumeId))
                .findFirst();
    }

    /// The snapshot that a volume is granted, once that is taken.
    public Optional<Snapshot> readBy(String volumeId) {
        return grantTo(volumeId)
                .flatMap(grant -> numbered(grant.snapshot()))
                .filter(entry -> entry.state() == State.TAKEN);
    }

    public Optional<Snapshot> find(String name, boolean hidden) {
        return kept().stream()
                .filter(entry -> entry.hidden() == hidden && entry.name().equals(name))
                .findFirst();
    }

    /// Why a volume with this lineage cannot have another snapshot now.
    public Optional<Notice> obstacle(String volumeName, long epoch, boolean hidden) {
        String volume = "Volume " + volumeName;
        if (discarded) {
            return Optional.of(Reason.SOURCE_MISSING.because(volume + " is deleted, and only its snapshots are left."));
        }
        if (epoch == 0 || filling().isPresent()) {
            return Optional.of(Reason.SOURCE_NOT_READY.because(
                    volume + " is still being created or filled. This goes on when it is ready."));
        }
        // Those that are being dropped count, since they still take room in the stores.
        long count =
                snapshots.stream().filter(entry -> entry.hidden() == hidden).count();
        if (count < (hidden ? MOST_CLONES : MOST_SNAPSHOTS)) {
            return Optional.empty();
        }
        String limit = hidden
                ? " is read by " + MOST_CLONES + " clones and exports, which is the limit. This one waits."
                : " has " + MOST_SNAPSHOTS
                        + " snapshots, which is the limit. This one is not taken until another is deleted.";
        return Optional.of(Reason.TOO_MANY_SNAPSHOTS.because(volume + limit));
    }

    public Lineage withSnapshots(List<Snapshot> next) {
        long last = next.stream().mapToLong(Snapshot::number).reduce(lastNumber, Math::max);
        return new Lineage(last, next, grants, origin, discarded);
    }

    public Lineage withGrants(List<Grant> next) {
        return new Lineage(lastNumber, snapshots, next, origin, discarded);
    }

    public Lineage withOrigin(Origin next) {
        return new Lineage(lastNumber, snapshots, grants, next, discarded);
    }

    public Lineage discard() {
        return new Lineage(lastNumber, snapshots, grants, origin, true);
    }
}
