package io.keelson.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Quantity;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.crds.VolumeStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/// Objects as the API server would hold them.
public final class Samples {
    public static final Instant NOW = Instant.parse("2027-01-01T00:00:00Z");

    private Samples() {}

    /// A volume of 100 bytes at epoch 3, attached as `attachment-1`, with each replica on a node and disk of its
    /// name.
    public static Authority authority(String volumeId, long revision, String... replicas) {
        List<Authority.Member> members = Stream.of(replicas)
                .map(name -> new Authority.Member(name, name, name, "store", false, null))
                .toList();
        return new Authority(
                Authority.FORMAT,
                "cluster",
                volumeId,
                "demo",
                revision,
                new Authority.Spec(100, 3, 2, null, null),
                3,
                null,
                members,
                List.of(replicas),
                1,
                2,
                new Authority.Attachment("attachment-1", "a", null),
                List.of(),
                1,
                Memory.EMPTY,
                Lineage.NONE);
    }

    public static Plan plan(Authority authority, boolean serving, boolean released) {
        var ready = new Plan.Condition(
                Plan.ConditionType.READY, false, new Notice(Reason.NO_FENCE_QUORUM, "Waiting for b."));
        return new Plan(
                authority,
                Plan.Phase.UNAVAILABLE,
                Map.of(),
                List.of(ready),
                List.of(),
                Map.of(),
                List.of(),
                released,
                serving,
                null,
                null);
    }

    public static Volume volume(Authority authority, boolean released) {
        var volume = new Volume();
        volume.getMetadata().setName("demo");
        volume.setSpec(new VolumeSpec(new Quantity("1Gi"), 3, null, null, "a", null, null, null, null));
        volume.setStatus(VolumeStatus.of(plan(authority, false, released), 1, List.of(), null));
        return volume;
    }

    public static List<Replica> replicas(Authority authority) {
        return authority.members().stream()
                .map(member -> Replica.of(authority, member))
                .toList();
    }

    public static <T extends HasMetadata> T deleted(T object) {
        object.getMetadata().setDeletionTimestamp(NOW.toString());
        return object;
    }
}
