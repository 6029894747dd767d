package io.keelson.authority.plan;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.authority.Transfers;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// What is asked of a volume's [Lineage]. A snapshot that is named nowhere here stays as it is.
///
/// @param wanted the names of the snapshots to take, oldest first; one that the authority lists is not taken again
/// @param deleted the names of those that a person has deleted. No stale read and no CRD's deletion may add one.
/// @param flushedThrough the attached node has written out its filesystem for the snapshots up to this number
/// @param source what the volume is to be filled from; absent if it starts empty
/// @param readers the volumes whose origin is this one. A grant ends when its volume is missing here, so that must
///     not rest on a stale read.
/// @param filledAt the last that a plan gave
public record LineageRequest(
        List<String> wanted,
        Set<String> deleted,
        long flushedThrough,
        @Nullable Source source,
        List<Authority> readers,
        @Nullable Position filledAt,
        Transfers transfers) {
    public static final LineageRequest NONE =
            new LineageRequest(List.of(), Set.of(), 0, null, List.of(), null, Transfers.NONE);

    public LineageRequest with(Transfers next) {
        return new LineageRequest(wanted, deleted, flushedThrough, source, readers, filledAt, next);
    }

    /// @param name that of a snapshot, or else of the volume to clone
    /// @param holder the authority of the volume that has the data, if that can be found
    /// @param deleting the snapshot, or the volume to clone, is being deleted
    public record Source(
            String name, boolean snapshot, @Nullable Authority holder, boolean deleting) {}
}
