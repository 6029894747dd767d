package io.keelson.authority;

import io.keelson.authority.Lineage.Snapshot;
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

    /// @param snapshot absent for the volume as it is now
    public record Export(String transfer, @Nullable String snapshot) {}

    /// The snapshot that a transfer may read, once that is taken.
    public static Optional<Snapshot> grantedTo(String transfer, Lineage lineage) {
        return lineage.readBy(idOf(transfer));
    }

    /// Whether the volume waits for this transfer to fill it.
    public static boolean fills(String transfer, Lineage lineage) {
        return lineage.filling()
                .filter(origin -> origin.volumeId().equals(idOf(transfer)))
                .isPresent();
    }

    public static String idOf(String transfer) {
        return Lineage.TRANSFER_PREFIX + transfer;
    }
}
