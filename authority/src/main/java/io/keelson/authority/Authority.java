package io.keelson.authority;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Who may do what for one volume. Only the operator changes it; every store keeps the latest one that it has seen.
///
/// @param format the marker of this record's layout
/// @param revision rises with every change, so that any two authorities of a volume can be ordered
/// @param epoch 0, with no voters, until the first voters' stores are recorded
/// @param primary absent while the voters are being fenced for `epoch`
/// @param members the live replicas; those that are not in `voters` are learners
/// @param minReplicas the value in force, which may trail the one in `spec`
/// @param protocolVersion the version in force: frames below it are refused
/// @param memory what the planner carries from one pass to the next; agents keep it, and read only what ties them to
///     one history (A9)
/// @param lineage its snapshots and its source; a record of format 1 has none
public record Authority(
        int format,
        String clusterId,
        String volumeId,
        String volumeName,
        long revision,
        Spec spec,
        long epoch,
        @Nullable Primary primary,
        List<Member> members,
        List<String> voters,
        long membershipVersion,
        int minReplicas,
        @Nullable Attachment attachment,
        List<Retirement> retired,
        int protocolVersion,
        Memory memory,
        Lineage lineage) {
    /// The oldest version of the replication protocol that agents speak. A stored authority may name an older one.
    public static final int OLDEST_PROTOCOL_VERSION = 2;

    /// The newest layout that this code reads.
    public static final int FORMAT = 3;

    public static final int FORMAT_WITHOUT_LINEAGE = 1;

    /// A record takes it with its first snapshot or its source.
    public static final int FORMAT_WITH_LINEAGE = 2;

    /// A record takes it when a replica first follows its disk to another node (A10).
    public static final int FORMAT_WITH_MOVES = 3;

    public Authority {
        members = List.copyOf(members);
        voters = List.copyOf(voters);
        retired = List.copyOf(retired);
        lineage = Objects.requireNonNullElse(lineage, Lineage.NONE);
    }

    /// What the user asked for, as far as it has been granted.
    public record Spec(
            @JsonPropertyDescription("The size in bytes.") long sizeBytes,

            @JsonPropertyDescription("The number of replicas.")
            int replicas,

            @JsonPropertyDescription("The minReplicas to work towards.")
            int minReplicas,

            @JsonPropertyDescription("The namespace and name of the claim that is bound to the volume.") @Nullable
            String claim,

            @JsonPropertyDescription(
                    "As JSON, what else the stores keep for a recovery: the selectors, and the PersistentVolume's class, mode and filesystem.")
            @Nullable
            String setup) {
        public Spec withSize(long bytes) {
            return new Spec(bytes, replicas, minReplicas, claim, setup);
        }
    }

    public record Primary(
            @Required @JsonPropertyDescription("Its identity.")
            String replica,

            @Required @JsonPropertyDescription("Its node.") String node,

            @Required @JsonPropertyDescription("The one opening of its store that may lead this epoch.")
            String incarnation) {}

    public record Member(
            @Required @JsonPropertyDescription("Its identity.")
            String replica,

            @Required @JsonPropertyDescription("Its node.") String node,

            @Required @JsonPropertyDescription("The ID of the disk that holds its store.")
            String disk,

            @JsonPropertyDescription("The random ID of its store, recorded before the store is used.") @Nullable
            String storeId,

            @JsonPropertyDescription("It is retired as soon as it is no voter.")
            boolean leaving,

            @JsonPropertyDescription("The learner that takes its place.") @Nullable
            String replacement) {
        /// In place of a store's ID, so that the store counts as lost from then on, after a restart too.
        public static final String NO_STORE = "retired";

        public static String describe(List<Member> members) {
            return members.stream().map(member -> member.describe()).collect(Collectors.joining(", "));
        }

        /// What they count for toward `minReplicas`: two on one node would be lost together (A10).
        public static long countNodes(Stream<Member> members) {
            return members.map(Member::node).distinct().count();
        }

        public String describe() {
            return replica + " on " + node;
        }

        public Member on(String newNode) {
            return new Member(replica, newNode, disk, storeId, leaving, replacement);
        }

        public Member withStore(String id) {
            return new Member(replica, node, disk, id, leaving, replacement);
        }

        public Member leavingFor(@Nullable String successor) {
            return new Member(replica, node, disk, storeId, true, successor);
        }

        public Member staying() {
            return new Member(replica, node, disk, storeId, false, null);
        }
    }

    /// @param id never reused
    /// @param incarnation the one run of the attachment that may do I/O; absent until it has reported
    public record Attachment(
            String id, String node, @Nullable String incarnation) {}

    public record Retirement(
            @Required @JsonPropertyDescription("The retired identity.")
            String replica,

            @JsonPropertyDescription("The replica that took its place, if one did.") @Nullable
            String replacement,

            @Required @JsonPropertyDescription("Why it was retired.")
            String reason,

            @Required @JsonPropertyDescription("When it was retired.")
            String time) {}

    /// Whether it only stands in for a lost authority, which the stores have yet to give back. No volume has size 0.
    public boolean placeholder() {
        return spec.sizeBytes() == 0;
    }

    /// The same revision. For forms that keep the setup apart, where earlier releases do not meet it.
    public Authority withSetup(@Nullable String setup) {
        var next = new Spec(spec.sizeBytes(), spec.replicas(), spec.minReplicas(), spec.claim(), setup);
        return restated(volumeName, next, members, primary, attachment);
    }

    /// The same revision in the names of another cluster. An attachment's URI has the volume's name, and goes with it.
    public Authority renamed(String name, Function<Member, String> nodeOf) {
        Primary moved = primary == null
                ? null
                : member(primary.replica())
                        .map(member -> new Primary(member.replica(), nodeOf.apply(member), primary.incarnation()))
                        .orElse(primary);
        List<Member> placed =
                members.stream().map(member -> member.on(nodeOf.apply(member))).toList();
        return restated(name, spec, placed, moved, name.equals(volumeName) ? attachment : null);
    }

    private Authority restated(
            String name, Spec spec, List<Member> members, @Nullable Primary primary, @Nullable Attachment attachment) {
        return new Authority(
                format,
                clusterId,
                volumeId,
                name,
                revision,
                spec,
                epoch,
                primary,
                members,
                voters,
                membershipVersion,
                minReplicas,
                attachment,
                retired,
                protocolVersion,
                memory,
                lineage);
    }

    /// The latest epoch for which a primary was named.
    public long ledEpoch() {
        return primary != null ? epoch : memory.ancestry().ledEpoch();
    }

    public int writeQuorum() {
        return Quorums.write(voters.size(), minReplicas);
    }

    public int fenceQuorum() {
        return Quorums.fence(voters.size());
    }

    public Optional<String> attachedNode() {
        return Optional.ofNullable(attachment).map(Attachment::node);
    }

    public Stream<Member> membersOn(String node) {
        return members.stream().filter(member -> member.node().equals(node));
    }

    /// How many nodes have one of these replicas as a member.
    public long countNodes(Stream<String> replicas) {
        return Member.countNodes(replicas.flatMap(replica -> member(replica).stream()));
    }

    /// Those of the members, sorted.
    public List<String> nodes() {
        return members.stream().map(Member::node).distinct().sorted().toList();
    }

    /// Whether the replica is on record, live or retired.
    public boolean lists(String replica) {
        return member(replica).isPresent() || isRetired(replica);
    }

    public boolean isRetired(String replica) {
        return retirements(replica).findAny().isPresent();
    }

    private Stream<Retirement> retirements(String replica) {
        return retired.stream().filter(entry -> entry.replica().equals(replica));
    }

    /// Why the volume cannot have another snapshot now.
    public Optional<Notice> snapshotObstacle(boolean hidden) {
        return lineage.obstacle(volumeName, epoch, hidden);
    }

    public Optional<Member> member(String replica) {
        return members.stream()
                .filter(member -> member.replica().equals(replica))
                .findFirst();
    }

    /// The live replica that takes this one's place: its replacement, or that one's if it was replaced in turn.
    public Optional<String> successor(String replica) {
        return replacements(replica).stream()
                .filter(next -> member(next).isPresent())
                .findFirst();
    }

    /// Whether the replica has a successor that does not vote yet.
    public boolean awaitsSuccessor(String replica) {
        return successor(replica).filter(next -> !voters.contains(next)).isPresent();
    }

    /// The line of replacements that starts at a replica, as far as it is on record.
    public List<String> replacements(String replica) {
        return Stream.iterate(replacementOf(replica), Optional::isPresent, next -> next.flatMap(this::replacementOf))
                .limit((long) members.size() + retired.size())
                .flatMap(Optional::stream)
                .toList();
    }

    /// The first replacement that a replica, live or retired, was given (P2).
    public Optional<String> replacementOf(String replica) {
        return member(replica)
                .map(Member::replacement)
                .or(() -> retirements(replica).findFirst().map(Retirement::replacement));
    }
}
