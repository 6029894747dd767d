package io.keelson.authority;

import java.util.List;

/// The facts that an agent states about one attachment.
///
/// @param incarnation new each time that an agent starts to run the attachment
/// @param awaitedEpoch one past the latest epoch that it has seen led without it; 0 from an agent of 0.2.0
/// @param servingEpoch the latest epoch whose primary has accepted this attachment; 0 before the first
/// @param unreachablePrimaryEpoch the epoch whose primary has no connection to this node; else 0
/// @param unreachableNodes while the primary is out of reach: the nodes of all members that are, sorted
public record AttachmentReport(
        String volumeId,
        String attachmentId,
        String incarnation,
        long awaitedEpoch,
        long servingEpoch,
        long unreachablePrimaryEpoch,
        List<String> unreachableNodes) {}
