package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Lists;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// A [HeldVolumeReport] as the API server keeps it.
public record HeldVolume(
        @Required @JsonPropertyDescription("The ID of the volume.")
        String volumeId,

        @JsonPropertyDescription("The revision of the Volume's authority that this answers; 0 if there is no Volume.")
        long givenRevision,

        @JsonPropertyDescription("The replicas that the node has, retired ones too.")
        List<String> replicas,

        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        @JsonPropertyDescription("Those that belong on another node, each with the epoch that its store has promised.")
        Map<String, Long> strays,

        @JsonPropertyDescription(
                "The node's own authority as JSON, with the spec, claim and snapshots, if the Volume's does not follow from it.")
        @Nullable
        String authority,

        @JsonPropertyDescription("The setup of that authority.") @Nullable
        String setup) {
    /// etcd takes objects of 1.5 MiB.
    static final int MOST_CHARACTERS = 512 << 10;

    private static final ObjectMapper JSON = new ObjectMapper();

    public HeldVolume {
        replicas = Lists.orEmpty(replicas);
        strays = Objects.requireNonNullElse(strays, Map.of());
    }

    /// As many as fit in one StorageNode, those that a Volume waits for first. The rest follow as these are settled.
    public static List<HeldVolume> of(Collection<HeldVolumeReport> reports) {
        var fitting = new ArrayList<HeldVolume>();
        int room = MOST_CHARACTERS;
        for (HeldVolumeReport report : reports.stream()
                .sorted(Comparator.comparing((HeldVolumeReport each) -> each.givenRevision() == 0)
                        .thenComparing(HeldVolumeReport::volumeId))
                .toList()) {
            Authority held = report.authority();
            String text = held == null ? null : textOf(held);
            String setup = held == null ? null : held.spec().setup();
            var entry = new HeldVolume(
                    report.volumeId(), report.givenRevision(), report.replicas(), report.strays(), text, setup);
            if (entry.length() <= room) {
                room -= entry.length();
                fitting.add(entry);
            }
        }
        return fitting;
    }

    /// Whether a node that lists these may hold more than it has room to list.
    public static boolean mayBeCut(List<HeldVolume> listed) {
        return listed.stream().mapToLong(HeldVolume::length).sum() > MOST_CHARACTERS * 9L / 10;
    }

    private int length() {
        return (authority == null ? 0 : authority.length()) + (setup == null ? 0 : setup.length());
    }

    /// An operator of an earlier release could not read it with the setup in it, or `moved`.
    private static String textOf(Authority authority) {
        ObjectNode text = JSON.valueToTree(authority);
        text.withObjectProperty("spec").remove("setup");
        if (authority.memory().moved().isEmpty()) {
            text.withObjectProperty("memory").remove("moved");
        }
        return text.toString();
    }

    /// Empty if the authority cannot be read whole, as when a newer version wrote it: the node has then not answered.
    public Optional<HeldVolumeReport> toReport(String node) {
        try {
            if (authority == null) {
                return Optional.of(new HeldVolumeReport(node, volumeId, givenRevision, null, replicas, strays));
            }
            return Optional.ofNullable(JSON.readValue(authority, Authority.class))
                    .filter(held -> Objects.nonNull(held.spec()) && Objects.nonNull(held.memory()))
                    .map(held -> new HeldVolumeReport(
                            node, volumeId, givenRevision, held.withSetup(setup), replicas, strays));
        } catch (JsonProcessingException _) {
            return Optional.empty();
        }
    }
}
