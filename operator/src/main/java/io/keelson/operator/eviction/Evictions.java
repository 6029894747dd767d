package io.keelson.operator.eviction;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.authority.Quorums;
import io.keelson.crds.StorageNode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/// Decides which pods leave a node that is not ready.
final class Evictions {
    private Evictions() {}

    /// The pods that stay, each with the reason. All others go.
    ///
    /// @param users the pods that have a Keelson volume and have not ended
    /// @param verdicts by the name of a volume
    static Map<VolumeUser, String> staying(
            List<VolumeUser> users, Instant lostSince, Function<String, PeerVerdict> verdicts) {
        var staying = new LinkedHashMap<VolumeUser, String>();
        List<VolumeUser> open =
                users.stream().filter(user -> !user.isMarkedForEviction()).toList();
        open.forEach(user -> ownReason(user, lostSince, verdicts).ifPresent(why -> staying.put(user, why)));
        // A fence takes the volume from every pod on the node, so pods that share one stay together.
        int before;
        do {
            before = staying.size();
            for (VolumeUser user : open) {
                staying.keySet().stream()
                        .filter(other -> !Collections.disjoint(other.volumes(), user.volumes()))
                        .findFirst()
                        .ifPresent(other -> staying.putIfAbsent(
                                user, "it shares a volume with pod " + nameOf(other.pod()) + ", which stays"));
            }
        } while (staying.size() > before);
        return staying;
    }

    /// The pods that share a volume with one whose eviction was decided. They lose that volume, so they go too.
    static List<VolumeUser> sharingWithMarked(List<VolumeUser> users) {
        var going = new ArrayList<>(
                users.stream().filter(VolumeUser::isMarkedForEviction).toList());
        for (int index = 0; index < going.size(); index++) {
            VolumeUser decided = going.get(index);
            going.addAll(users.stream()
                    .filter(user -> !going.contains(user) && !Collections.disjoint(user.volumes(), decided.volumes()))
                    .toList());
        }
        return going.stream().filter(user -> !user.isMarkedForEviction()).toList();
    }

    private static Optional<String> ownReason(
            VolumeUser user, Instant lostSince, Function<String, PeerVerdict> verdicts) {
        if (user.optsOut()) {
            return Optional.of("it opts out with " + VolumeUser.EVICT);
        }
        if (!user.unfenced().isEmpty()) {
            return Optional.of(
                    "Keelson cannot fence its volume " + user.unfenced().getFirst());
        }
        if (user.cameAfter(lostSince)) {
            // Its successor would be put there too, without end.
            return Optional.of("it was put there after the node was lost");
        }
        return user.volumes().stream()
                .flatMap(volume -> switch (verdicts.apply(volume)) {
                    case STILL_ANSWERS -> Stream.of("the node's agent still answers its peers");
                    case TOO_FEW -> Stream.of("too few replicas of " + volume + " are left on other nodes");
                    case GONE -> Stream.<String>empty();
                })
                .findFirst();
    }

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
            boolean canFence = !authority.placeholder()
                    && voters >= Quorums.fence(authority.voters().size());
            return canFence ? GONE : TOO_FEW;
        }
    }
}
