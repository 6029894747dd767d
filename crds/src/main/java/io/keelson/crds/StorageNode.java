package io.keelson.crds;

import static io.fabric8.crd.generator.annotation.AdditionalPrinterColumn.Type.DATE;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Lists;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

@Group(Names.GROUP)
@Version(Names.VERSION)
@ShortNames("knode")
@Categories(Names.CATEGORY)
@JsonClassDescription(
        "One agent, named after its node and written by that agent. Delete it only when the node is gone for good.")
@AdditionalPrinterColumn(name = "Ready", jsonPath = ".status.conditions[?(@.type==\"Ready\")].status")
@AdditionalPrinterColumn(name = "Address", jsonPath = ".spec.address")
@AdditionalPrinterColumn(name = "Zone", jsonPath = ".spec.zone")
@AdditionalPrinterColumn(name = "Free", jsonPath = ".status.free")
@AdditionalPrinterColumn(name = "Disks", jsonPath = ".status.conditions[?(@.type==\"DisksUsable\")].reason")
@AdditionalPrinterColumn(name = "Space", jsonPath = ".status.conditions[?(@.type==\"DisksHaveRoom\")].reason")
@AdditionalPrinterColumn(name = "Driver", jsonPath = ".status.deviceDriver")
@AdditionalPrinterColumn(name = "Use", jsonPath = ".spec.use.node")
@AdditionalPrinterColumn(name = "Evacuation", jsonPath = ".status.maintenance.evacuation.phase")
@AdditionalPrinterColumn(name = "Drain", jsonPath = ".status.maintenance.drain.phase")
@AdditionalPrinterColumn(name = "Age", jsonPath = ".metadata.creationTimestamp", type = DATE)
public final class StorageNode extends CustomResource<StorageNode.Spec, StorageNode.Status> {
    /// How often an agent renews the Lease that shows it to be alive.
    public static final Duration HEARTBEAT = Duration.ofSeconds(2);

    /// What a tag of a disk consists of.
    public static final String DISK_TAG = "[-\\w.]+";

    /// The types of the conditions beside Ready.
    public static final String DISKS_USABLE = "DisksUsable";

    public static final String DISKS_HAVE_ROOM = "DisksHaveRoom";

    public static StorageNode of(String name, Spec spec) {
        var node = new StorageNode();
        node.setMetadata(new ObjectMetaBuilder().withName(name).build());
        node.setSpec(spec);
        return node;
    }

    /// What the node says of the volumes with these IDs (A9).
    public List<HeldVolumeReport> heldVolumeReports(Predicate<String> volumeIds) {
        return statusOrEmpty().heldVolumes().stream()
                .filter(held -> volumeIds.test(held.volumeId()))
                .flatMap(held -> held.toReport(getMetadata().getName()).stream())
                .toList();
    }

    @JsonIgnore
    public boolean isReady() {
        return statusOrEmpty().ready().filter(Condition::holds).isPresent();
    }

    public Status statusOrEmpty() {
        return status != null
                ? status
                : new Status(List.of(), null, null, List.of(), List.of(), List.of(), List.of(), null);
    }

    @JsonClassDescription("How to reach the agent, and what it supports.")
    public record Spec(
            @Required @JsonPropertyDescription("The IP address that peers connect to.")
            String address,

            @Required @Min(1) @Max(65535) @JsonPropertyDescription("The TCP port that peers connect to.")
            int port,

            @Required @JsonPropertyDescription("The fingerprint of the agent's TLS key, which peers pin.")
            String fingerprint,

            @JsonPropertyDescription("The failure domain. The replicas of a volume are spread across zones.") @Nullable
            String zone,

            @Required @JsonPropertyDescription("The newest versions that the agent supports.")
            Versions versions,

            @JsonInclude(JsonInclude.Include.NON_NULL)
            @JsonPropertyDescription("Closes or evacuates the node or its disks. People write this, and no agent can.")
            @Nullable
            NodeUse use) {
        /// The agent's part, which leaves the rest alone as a patch.
        public Spec(String address, int port, String fingerprint, @Nullable String zone, Versions versions) {
            this(address, port, fingerprint, zone, versions, null);
        }

        public Spec agentsPart() {
            return new Spec(address, port, fingerprint, zone, versions);
        }

        public NodeUse useOrOpen() {
            return Objects.requireNonNullElse(use, NodeUse.OPEN);
        }
    }

    public record Versions(
            @JsonPropertyDescription("Of the replication protocol.")
            int protocol,

            @JsonPropertyDescription("Of the format of a store.")
            int store,

            @JsonPropertyDescription("Of the format of a volume's authority.")
            int authority) {}

    @JsonClassDescription("What the agent has and does.")
    public record Status(
            @JsonPropertyDescription("The data directories.")
            List<Disk> disks,

            @JsonPropertyDescription("The free space of all disks together. A filesystem counts once.") @Nullable
            String free,

            @JsonPropertyDescription(
                    "How volumes become block devices for pods: Nbd, or Fuse on a node with no nbd module.")
            @Nullable
            String deviceDriver,

            @JsonPropertyDescription("The volumes that are attached to this node.")
            List<Attachment> attachments,

            @JsonPropertyDescription("The nodes that share a volume with this one, and have not answered for 3 s.")
            List<String> unreachablePeers,

            @JsonPropertyDescription(
                    "What the node holds of volumes whose Volume is missing or has gone back in time, and stores that belong on another node.")
            List<HeldVolume> heldVolumes,

            @JsonPropertyDescription(
                    "Ready: the agent is running. The operator clears it when the agent's Lease is no longer renewed. DisksUsable: none is missing, failed or hung. DisksHaveRoom: none is low or full.")
            List<Condition> conditions,

            @JsonPropertyDescription(
                    "What the agent found when it last examined its node. A new value of the annotation keelson.io/checkup asks for that.")
            @Nullable
            Checkup checkup,

            @JsonInclude(JsonInclude.Include.NON_NULL)
            @JsonPropertyDescription("How an evacuation, a drain or an upgrade stands. The operator writes this.")
            @Nullable
            Maintenance maintenance) {
        public Status {
            disks = Lists.orEmpty(disks);
            attachments = Lists.orEmpty(attachments);
            unreachablePeers = Lists.orEmpty(unreachablePeers);
            heldVolumes = Lists.orEmpty(heldVolumes);
            conditions = Lists.orEmpty(conditions);
        }

        /// The agent's part, which leaves the rest alone as a patch.
        public Status(
                List<Disk> disks,
                @Nullable String free,
                @Nullable String deviceDriver,
                List<Attachment> attachments,
                List<String> unreachablePeers,
                List<HeldVolume> heldVolumes,
                List<Condition> conditions,
                @Nullable Checkup checkup) {
            this(disks, free, deviceDriver, attachments, unreachablePeers, heldVolumes, conditions, checkup, null);
        }

        public Status agentsPart() {
            return new Status(
                    disks, free, deviceDriver, attachments, unreachablePeers, heldVolumes, conditions, checkup);
        }

        /// Adds up a figure of the filesystems.
        public long total(ToLongFunction<Disk> figure) {
            return Disk.oneForEachFilesystem(disks).stream().mapToLong(figure).sum();
        }

        public Maintenance maintenanceOrNone() {
            return Objects.requireNonNullElse(maintenance, Maintenance.NONE);
        }

        public Optional<Condition> ready() {
            return Condition.find(conditions, Condition.READY);
        }
    }

    public enum DiskState {
        Ready,
        Low,
        Full,
        Starting,
        Missing,
        Failed,
        Hung
    }

    public record Filesystem(
            @Required @JsonPropertyDescription("Its type, such as ext4.")
            String type,

            @Required @JsonPropertyDescription("The same for the node's directories that share their space.")
            String id) {}

    public record Disk(
            @Required @JsonPropertyDescription("The random ID that the directory keeps.")
            String id,

            @Required @JsonPropertyDescription("The directory.")
            String path,

            @JsonPropertyDescription(
                    "The directory's path from the root of its filesystem, by which a missing mount is told from a wiped disk.")
            @Nullable
            String location,

            @JsonPropertyDescription("The filesystem that it is on, while it is in use.") @Nullable
            Filesystem filesystem,

            @JsonPropertyDescription("What a volume's diskSelector is matched against.")
            List<String> tags,

            @JsonPropertyDescription(
                    "Low: it is nearing its reserve. Full: its replicas take no more data. Missing: its filesystem is not mounted.")
            @Nullable
            DiskState state,

            @JsonPropertyDescription("The size of its filesystem.")
            long capacityBytes,

            @JsonPropertyDescription(
                    "The free space of its filesystem, updated when it moves by 1% of the capacity or 1 GiB.")
            long freeBytes,

            @JsonPropertyDescription("The part of the free space that Keelson leaves alone.")
            long reserveBytes,

            @JsonPropertyDescription("The full sizes of the live replicas on it.")
            long provisionedBytes,

            @JsonPropertyDescription("What all stores on it take up, snapshots and retired stores included.")
            long usedBytes,

            @JsonPropertyDescription("What only snapshots hold.")
            long snapshotBytes,

            @JsonPropertyDescription("What the stores of retired replicas hold.")
            long retiredBytes) {
        public Disk {
            tags = Lists.orEmpty(tags);
        }

        /// The disks whose capacity, free space and reserve add up: the first of those that share them.
        public static List<Disk> oneForEachFilesystem(List<Disk> disks) {
            return disks.stream()
                    .filter(disk -> disk.equals(disk.sharers(disks).getFirst()))
                    .toList();
        }

        /// Those of its node's disks that draw on the same space, itself among them.
        public List<Disk> sharers(List<Disk> disks) {
            return filesystem == null
                    ? List.of(this)
                    : disks.stream()
                            .filter(other -> filesystem.equals(other.filesystem))
                            .toList();
        }

        /// What new replicas may take.
        public long roomBytes() {
            boolean open = state == null || state == DiskState.Ready || state == DiskState.Low;
            return open ? Math.max(0, freeBytes - reserveBytes) : 0;
        }
    }

    public record Attachment(
            @Required @JsonPropertyDescription("The ID of the volume.")
            String volumeId,

            @Required @JsonPropertyDescription("The ID of the attachment.")
            String attachmentId,

            @Required @JsonPropertyDescription("New each time that the agent starts to run the attachment.")
            String incarnation,

            @JsonPropertyDescription("One past the latest epoch that the attachment has seen led without it.")
            long awaitedEpoch,

            @JsonPropertyDescription("The latest epoch whose primary has accepted the attachment.")
            long servingEpoch,

            @JsonPropertyDescription("The epoch whose primary is out of reach; else 0.")
            long unreachablePrimaryEpoch,

            @JsonPropertyDescription("While the primary is out of reach, the nodes of all replicas that are.")
            List<String> unreachableNodes,

            @JsonPropertyDescription("Where NBD clients connect, once the socket is listening.") @Nullable
            String uri,

            @JsonPropertyDescription("Why the socket could not be opened.") @Nullable
            String error,

            @JsonPropertyDescription(
                    "The filesystem has been written out for the volume's snapshots up to this number.")
            long flushedThrough,

            @JsonPropertyDescription("Present while pods have a mount of the volume that no longer works.") @Nullable
            DeviceFailure deviceFailure) {
        public Attachment {
            unreachableNodes = Lists.orEmpty(unreachableNodes);
        }

        public static Attachment of(
                AttachmentReport report,
                @Nullable String uri,
                @Nullable String error,
                long flushedThrough,
                @Nullable DeviceFailure deviceFailure) {
            return new Attachment(
                    report.volumeId(),
                    report.attachmentId(),
                    report.incarnation(),
                    report.awaitedEpoch(),
                    report.servingEpoch(),
                    report.unreachablePrimaryEpoch(),
                    report.unreachableNodes(),
                    uri,
                    error,
                    flushedThrough,
                    deviceFailure);
        }

        public AttachmentReport toReport() {
            return new AttachmentReport(
                    volumeId,
                    attachmentId,
                    incarnation,
                    awaitedEpoch,
                    servingEpoch,
                    unreachablePrimaryEpoch,
                    unreachableNodes);
        }
    }
}
