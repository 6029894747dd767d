package io.keelson.operator.eviction;

import io.keelson.authority.Authority;
import io.keelson.authority.Quorums;
import io.keelson.crds.StorageNode;
import java.util.Optional;
import java.util.function.Function;

/// What the other nodes of a volume say of a node that Kubernetes has lost.
enum PeerVerdict {
    /// Only its kubelet, or its way to the API server, is in trouble.
    STILL_ANSWERS,
    /// Nobody reaches it, but too few voters are left to fence it and serve the volume elsewhere.
    TOO_FEW,
    GONE;

    /// @param storageNodes finds one by name. An agent that is not ready may have left old news, and is not heard.
    static PeerVerdict of(String lost, Authority authority, Function<String, Optional<StorageNode>> storageNodes) {
        int voters = 0;
        for (Authority.Member member : authority.members()) {
            Optional<StorageNode.Status> peer = storageNodes
                    .apply(member.node())
                    .filter(_ -> !member.node().equals(lost))
                    .filter(StorageNode::isReady)
                    .map(StorageNode::statusOrEmpty);
            if (peer.isPresent() && !peer.get().unreachablePeers().contains(lost)) {
                return STILL_ANSWERS;
            }
            voters += peer.isPresent() && authority.voters().contains(member.replica()) ? 1 : 0;
        }
        return !authority.placeholder()
                        && voters >= Quorums.fence(authority.voters().size())
                ? GONE
                : TOO_FEW;
    }
}
