package io.keelson.cli.status;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.authority.Reason;
import io.keelson.cli.base.Calls;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Documents;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Table;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.Scrub;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import io.keelson.kube.objects.Sizes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// One volume in full. Its fields are those of `-o json`.
///
/// @param pods absent if they may not be read
/// @param waitsFor what keeps the volume from being all that was asked, in sentences
record VolumeDetail(
        @JsonUnwrapped VolumeLine volume,
        @Nullable String warning,
        @Nullable String uri,
        @Nullable List<PodLine> pods,
        List<String> waitsFor,
        @Nullable Scrub scrub,
        List<ReplicaLine> members,
        List<SessionLine> sessions) {
    private static final int MOST_SESSIONS = 5;

    /// A pod that uses a volume.
    record PodLine(String name, String node, String phase) {
        /// Absent if the pods of the claim's namespace may not be listed.
        static Optional<List<PodLine>> of(Cluster cluster, Volume volume) {
            String claim = volume.claim().orElse("");
            String namespace = claim.substring(0, Math.max(0, claim.indexOf('/')));
            if (!Names.isObjectName(namespace)) {
                return Optional.of(List.of());
            }
            return Calls.unlessForbidden(() -> cluster.items("/api/v1/namespaces/" + namespace + "/pods").stream()
                    .filter(pod -> uses(pod, claim.substring(namespace.length() + 1)))
                    .map(pod -> new PodLine(
                            Documents.nameOf(pod),
                            pod.at("/spec/nodeName").asText(),
                            pod.at("/status/phase").asText()))
                    .toList());
        }

        String text() {
            return "%s (%s%s)".formatted(name, phase, node.isEmpty() ? "" : " on " + node);
        }

        /// The claim of an ephemeral volume is named after the pod and the volume.
        private static boolean uses(JsonNode pod, String claim) {
            return pod.at("/spec/volumes")
                    .valueStream()
                    .map(volume -> volume.has("ephemeral")
                            ? Documents.nameOf(pod) + "-" + volume.path("name").asText()
                            : volume.at("/persistentVolumeClaim/claimName").asText())
                    .anyMatch(claim::equals);
        }
    }

    record SessionLine(
            String name,
            String replica,
            Session.Kind kind,
            Session.@Nullable BaseKind baseKind,
            Session.@Nullable Status status) {
        static SessionLine of(Session session) {
            Session.Spec spec = session.getSpec();
            return new SessionLine(nameOf(session), spec.replica(), spec.kind(), spec.baseKind(), session.getStatus());
        }
    }

    static VolumeDetail of(
            Volume volume,
            Optional<List<PodLine>> pods,
            List<Replica> replicas,
            List<Session> sessions,
            List<StorageNode> nodes,
            @Nullable String warning) {
        List<ReplicaLine> members = ReplicaLine.of(volume, replicas, sessions, nodes);
        return new VolumeDetail(
                VolumeLine.of(volume, sessions),
                warning,
                volume.attachment().map(VolumeStatus.Attachment::uri).orElse(null),
                pods.orElse(null),
                waitsFor(volume, members),
                volume.getStatus() == null ? null : volume.getStatus().scrub(),
                members,
                sessions.stream()
                        .filter(session ->
                                volume.id().equals(Optional.of(session.getSpec().volumeId())))
                        .sorted(Comparator.comparing((Session session) -> !session.ended())
                                .thenComparingLong(session -> session.getSpec().epoch())
                                .thenComparingLong(session -> session.getSpec().session())
                                .reversed())
                        .map(SessionLine::of)
                        .toList());
    }

    private static List<String> waitsFor(Volume volume, List<ReplicaLine> members) {
        var sentences = new LinkedHashSet<String>();
        if (!Resources.serves(volume)) {
            sentences.add(Resources.explanation(volume));
        }
        volume.conditions().stream()
                .filter(condition -> !condition.holds() && !condition.reason().equals(Words.camelCase(Reason.DETACHED)))
                .forEach(condition -> sentences.add(condition.message()));
        members.forEach(member -> member.awaited().ifPresent(sentences::add));
        long generation = requireNonNullElse(volume.getMetadata().getGeneration(), 0L);
        if (volume.getStatus() != null && volume.getStatus().observedGeneration() < generation) {
            sentences.add("The operator, to answer the last change of the spec.");
        }
        return List.copyOf(sentences);
    }

    String text(boolean wide) {
        var parts = new ArrayList<String>();
        parts.add((warning == null ? "" : "WARNING: " + warning + "\n") + facts());
        if (!members.isEmpty()) {
            parts.add(ReplicaLine.table(members, wide).toString());
        }
        if (!sessions.isEmpty()) {
            parts.add(sessionTable(wide).toString());
        }
        return String.join("\n", parts);
    }

    private Table facts() {
        var table = new Table();
        table.row("Volume:", volume.name());
        String phase = "%s, with %d of %d replicas in sync, at epoch %d"
                .formatted(volume.phase(), volume.inSync(), volume.replicas(), volume.epoch());
        table.row("Phase:", phase);
        table.row("Size:", Sizes.format(volume.sizeBytes()));
        table.row("Claim:", volume.claim());
        List<String> users = pods == null
                ? List.of("unknown: you may not list the pods")
                : pods.stream().map(PodLine::text).toList();
        table.row("Pod:", String.join(", ", users));
        table.row("Attached:", uri == null ? volume.attachedTo() : volume.attachedTo() + ", at " + uri);
        table.row("Scrubbed:", scrubbed());
        if (!volume.notes().isEmpty()) {
            table.row("Note:", String.join("; ", volume.notes()));
        }
        (waitsFor.isEmpty() ? List.of("nothing") : waitsFor).forEach(sentence -> table.row("Waits for:", sentence));
        return table;
    }

    private String scrubbed() {
        Scrub known = requireNonNullElse(scrub, Scrub.NONE);
        Scrub.Finished last = known.last();
        Scrub.Running running = known.running();
        return (last == null ? "not yet." : "%s at %s. %s".formatted(last.result(), last.finishedAt(), last.message()))
                + (running == null
                        ? ""
                        : " The one under way has compared " + Sizes.format(running.checkedBytes()) + ".");
    }

    private Table sessionTable(boolean wide) {
        List<SessionLine> shown =
                wide ? sessions : sessions.stream().limit(MOST_SESSIONS).toList();
        return new Table()
                .column("SESSION", shown, SessionLine::name)
                .column("REPLICA", shown, SessionLine::replica)
                .column("KIND", shown, line -> line.kind + (line.baseKind == null ? "" : "/" + line.baseKind))
                .column("PHASE", shown, line -> line.status == null ? Session.Phase.Accepted : line.status.phase())
                .column("DONE", shown, line -> line.status == null ? null : line.status.percent() + "%")
                .column("SENT", shown, line -> line.status == null ? null : Sizes.format(line.status.bytesSent()))
                .column("RATE", shown, line -> line.status == null ? null : line.status.rate())
                .column("LEFT", shown, line -> line.status == null ? null : line.status.timeLeft())
                .column("NOTE", shown, line -> line.status == null ? null : line.status.message());
    }
}
