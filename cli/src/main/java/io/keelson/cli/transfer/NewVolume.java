package io.keelson.cli.transfer;

import static io.keelson.kube.objects.Metadata.nameOf;
import static io.keelson.kube.objects.Metadata.versionOf;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Terminal;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Sizes;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/// The Volume that an import makes. One that is not whole was never served, so only such a one is ever deleted here.
final class NewVolume {
    /// How many renewals another import may miss before it counts as dead.
    private static final int MISSED_RENEWALS = 4;

    private final Cluster cluster;
    private final Volume created;
    private long askedBytes;

    /// Creates it.
    NewVolume(Cluster cluster, String name, VolumeSpec spec, Map<String, String> annotations) {
        var volume = new Volume();
        volume.setMetadata(new ObjectMetaBuilder()
                .withName(name)
                .withFinalizers(Names.FINALIZER)
                .withAnnotations(annotations)
                .build());
        volume.setSpec(spec);
        this.cluster = cluster;
        created = cluster.client().resource(volume).create();
        askedBytes = created.getSpec().sizeBytes();
    }

    /// Deletes what an interrupted import left, and refuses any other volume.
    static void deleteLeftover(Cluster cluster, Volume existing, Retries retries, Terminal terminal)
            throws IOException, InterruptedException {
        String name = nameOf(existing);
        Lineage.Origin origin = unfinishedImport(existing)
                .orElseThrow(() -> Exit.REFUSED.because(
                        "The volume %s exists, and import never overwrites. Nothing was changed. Choose another name, or delete it first."
                                .formatted(name)));
        if (!existing.isMarkedForDeletion()) {
            endIfDead(cluster, origin.volumeName(), name);
            if (!deleteUnlessWhole(cluster, existing)) {
                throw Exit.REFUSED.because("Another import has just made the volume %s.".formatted(name));
            }
            terminal.note("An interrupted import left %s half filled. Starting again.".formatted(name));
        }
        retries.until(() -> {
            Optional<Volume> left = cluster.reread(existing);
            if (left.isPresent()) {
                throw new RetryableException(
                        "The half-filled volume is being deleted; another name needs no wait. " + obstacle(left.get()));
            }
            return true;
        });
    }

    private static void endIfDead(Cluster cluster, String transfer, String volume) throws InterruptedException {
        Optional<Transfer> seen = cluster.find(Transfer.class, transfer);
        for (int missed = 0; missed < MISSED_RENEWALS && seen.isPresent(); missed++) {
            Thread.sleep(TransferLease.RENEWAL);
            long before = seen.get().getSpec().renewals();
            seen = cluster.find(Transfer.class, transfer);
            if (seen.isPresent() && seen.get().getSpec().renewals() != before) {
                throw Exit.REFUSED.because(
                        "Another import is filling the volume %s. Wait for it, or end it with kubectl delete ktransfer %s."
                                .formatted(volume, transfer));
            }
        }
        seen.ifPresent(dead -> cluster.client().resource(dead).delete());
    }

    /// An authority that the stores may be ahead of proves nothing (A9).
    private static Optional<Lineage.Origin> unfinishedImport(Volume volume) {
        return volume.authority()
                .filter(_ -> !volume.underSurvey())
                .flatMap(authority -> authority.lineage().filling())
                .filter(Lineage.Origin::fromImport);
    }

    /// Returns whether the volume is going.
    private static boolean deleteUnlessWhole(Cluster cluster, Volume volume) {
        return Cluster.retryingConflicts(() -> {
            Volume live = cluster.reread(volume).orElse(null);
            if (live == null) {
                return true;
            }
            if (live.getStatus() != null && unfinishedImport(live).isEmpty()) {
                return false;
            }
            cluster.client().resource(live).lockResourceVersion(versionOf(live)).delete();
            return true;
        });
    }

    /// What a volume says that it waits for.
    static String obstacle(Volume volume) {
        return volume.conditions().stream()
                .filter(Condition::needsAttention)
                .findFirst()
                .or(() -> Condition.find(volume.conditions(), Condition.READY))
                .map(Condition::message)
                .orElse("The operator has not looked at the volume. Check that it runs, and is as new as this plugin.");
    }

    /// Fails if the volume is going, or cannot be what was asked.
    Volume read() {
        Volume live = cluster.refresh(created);
        if (live.isMarkedForDeletion()) {
            throw Exit.FAILED.because("The volume was deleted meanwhile.");
        }
        List<String> lasting = Stream.of(Reason.TOO_FEW_NODES, Reason.TOO_LITTLE_SPACE, Reason.INVALID_SPEC)
                .map(Words::camelCase)
                .toList();
        Stream.of(Plan.ConditionType.READY, Plan.ConditionType.ACCEPTED)
                .flatMap(type -> Condition.find(live.conditions(), Words.camelCase(type)).stream())
                .filter(condition -> lasting.contains(condition.reason()))
                .findFirst()
                .ifPresent(condition -> {
                    throw Exit.REFUSED.because(condition.message() + " Fewer --replicas may fit.");
                });
        return live;
    }

    static Optional<Authority> filled(Volume volume) {
        return volume.authority()
                .filter(authority -> authority.lineage().filling().isEmpty());
    }

    void growTo(long sizeBytes) {
        if (sizeBytes > askedBytes) {
            String size = Sizes.exact(sizeBytes).toString();
            Api.mergeSpec(cluster.client(), read(), Map.of("size", size));
            askedBytes = sizeBytes;
        }
    }

    void deleteUnlessWhole() {
        deleteUnlessWhole(cluster, created);
    }
}
