package io.keelson.authority;

import io.keelson.authority.Lineage.Grant;
import io.keelson.authority.Lineage.Origin;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The imports and exports that concern a volume. In a [Lineage] a transfer takes the place of a second volume: an
/// import is an origin, and an export is a grant to no node.
///
/// @param source the name of the transfer that the volume is to be filled by
/// @param sourceExists that transfer has not ended
/// @param exports a grant ends when its export is missing here, so that must not rest on a stale read
public record Transfers(@Nullable String source, boolean sourceExists, List<Export> exports) {
    public static final Transfers NONE = new Transfers(null, false, List.of());

    /// No volume's ID begins so.
    private static final String ID_PREFIX = "transfer/";

    /// @param snapshot absent for the volume as it is now
    public record Export(String transfer, @Nullable String snapshot) {
        Optional<Grant> grant(Lineage lineage) {
            return lineage.find(snapshot == null ? idOf(transfer) : snapshot, snapshot == null)
                    .map(entry -> new Grant(idOf(transfer), transfer, entry.number(), List.of()));
        }
    }

    /// The snapshot that a transfer may read, once that is taken.
    public static Optional<Snapshot> grantedTo(String transfer, Lineage lineage) {
        return lineage.grantTo(idOf(transfer))
                .flatMap(grant -> lineage.numbered(grant.snapshot()))
                .filter(entry -> entry.state() == State.TAKEN);
    }

    /// Whether the volume waits for this transfer to fill it.
    public static boolean fills(String transfer, Lineage lineage) {
        return lineage.filling()
                .filter(origin -> origin.volumeId().equals(idOf(transfer)))
                .isPresent();
    }

    /// Why a volume cannot be exported as it is now.
    public static Optional<Notice> obstacle(Authority authority) {
        return Snapshotting.obstacle(authority, true);
    }

    Optional<Origin> origin() {
        return Optional.ofNullable(source)
                .map(name -> new Origin(idOf(name), name, null, 0, 0, null, List.of(), false));
    }

    /// What keeps an imported volume that is not filled from ever being so.
    Optional<Notice> interruption() {
        return sourceExists
                ? Optional.empty()
                : Optional.of(
                        Reason.IMPORT_INTERRUPTED.because(
                                "The import ended before the volume was whole, so it is never served. Run kubectl keelson import again, or delete the volume."));
    }

    static String idOf(String transfer) {
        return ID_PREFIX + transfer;
    }

    static boolean isId(String id) {
        return id.startsWith(ID_PREFIX);
    }
}
