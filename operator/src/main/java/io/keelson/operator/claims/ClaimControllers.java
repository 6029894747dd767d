package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.Handle;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/// Runs the controllers of this package, and knows which change concerns which of them.
public final class ClaimControllers {
    private static final int WORKERS = 4;
    private static final int TICKS_PER_RESYNC = 60;
    private static final int TICKS_PER_LOOK = 2;

    private final ClaimView view;
    private final Notices notices;
    private final NodeLoss nodeLoss;
    private final HeldPods heldPods;
    private final DeadDevices deadDevices;
    private final boolean evict;
    private final WorkQueue<String> provisions;
    private final WorkQueue<String> reclaims;
    private final WorkQueue<String> attachments;
    private final WorkQueue<String> losses;
    private final WorkQueue<String> holds;
    private final WorkQueue<String> restarts;
    private final WorkQueue<String> resizes;
    private final WorkQueue<String> affinities;
    private final WorkQueue<String> labels;
    private final Snapshotter snapshotter;
    private boolean registered;
    private long ticks;

    private ClaimControllers(KubernetesClient client, ClaimView view, Notices notices, boolean evict, boolean restart) {
        this.view = view;
        this.notices = notices;
        this.evict = evict;
        nodeLoss = new NodeLoss(client, view, notices);
        heldPods = new HeldPods(client, view, notices);
        deadDevices = new DeadDevices(client, view, notices, restart);
        provisions = new WorkQueue<>("provision claims", WORKERS, new Provisioner(client, view, notices)::pass);
        reclaims = new WorkQueue<>("reclaim volumes", WORKERS, new Reclaimer(client, view, notices)::pass);
        attachments = new WorkQueue<>("attach volumes", WORKERS, new Attacher(client, view)::pass);
        losses = new WorkQueue<>("move pods off lost nodes", WORKERS, nodeLoss::pass);
        holds = new WorkQueue<>("free pods whose I/O is held", WORKERS, heldPods::pass);
        restarts = new WorkQueue<>("restart pods on dead devices", WORKERS, deadDevices::pass);
        resizes = new WorkQueue<>("expand claims", WORKERS, new Resizer(client, view, notices)::pass);
        affinities = new WorkQueue<>("set node affinities", WORKERS, new Affinities(client, view)::pass);
        labels = new WorkQueue<>("label nodes", WORKERS, new DriverLabels(client, view, notices)::pass);
        snapshotter = new Snapshotter(client, view, notices);
    }

    /// Every object gets a pass at the start, since a new listener is told of all that exists.
    public static ClaimControllers start(
            KubernetesClient client,
            SharedWatches shared,
            SharedIndexInformer<Snapshot> snapshots,
            Notices.Sink events,
            boolean evict,
            boolean restart) {
        var view = new ClaimView(client, shared, snapshots);
        var controllers = new ClaimControllers(client, view, new Notices(events), evict, restart);
        watch(view.claims, controllers::claimChanged);
        watch(snapshots, controllers.snapshotter::snapshotChanged);
        watch(view.classes, _ -> controllers.wakeClaims());
        watch(view.volumes, controllers::volumeChanged);
        watch(view.persistentVolumes, controllers::persistentVolumeChanged);
        watch(view.attachments, controllers::attachmentChanged);
        watch(view.nodes, controllers::wakeNode);
        watch(view.nodes, controllers::wakeLabel);
        watch(view.storageNodes, controllers::wakeLabel);
        return controllers;
    }

    /// As the watch has them, which may be behind.
    public List<PersistentVolume> persistentVolumesNaming(String volumeName) {
        return view.persistentVolumesNaming(volumeName);
    }

    /// Call it every second. Pods are not watched, so nodes in trouble are looked at again and again.
    public void tick() {
        if (ticks == 0) {
            nodeLoss.resume();
        }
        view.nodes.getStore().list().forEach(this::wakeNode);
        if (evict) {
            nodeLoss.deletedNodes().forEach(losses::changed);
        }
        heldPods.nodes().forEach(holds::changed);
        deadDevices.nodes().forEach(restarts::changed);
        followTopology();
        if (++ticks % TICKS_PER_RESYNC == 0) {
            notices.expire();
            wakeClaims();
            snapshotter.retryUnready();
        }
        // Neither CRDs nor VolumeSnapshots are watched.
        if (ticks % TICKS_PER_LOOK == 1) {
            wakeClaims(claim -> DataSources.of(claim).isPresent());
            snapshotter.followDefinition();
        }
    }

    private void followTopology() {
        boolean before = registered;
        registered = view.topology().registered();
        if (registered && (!before || ticks % TICKS_PER_RESYNC == 0)) {
            view.persistentVolumes.getStore().list().forEach(this::wakeAffinity);
        }
    }

    private void wakeAffinity(PersistentVolume persistentVolume) {
        if (Affinities.lacksOne(persistentVolume)) {
            affinities.changed(persistentVolume.getMetadata().getName());
        }
    }

    private static <T extends HasMetadata> void watch(SharedIndexInformer<T> informer, Consumer<T> changed) {
        Api.listen(informer, (_, object) -> changed.accept(object), changed);
    }

    private void claimChanged(PersistentVolumeClaim claim) {
        provisions.changed(Order.volumeName(claim));
        if (ResizeStep.asksForMore(claim)) {
            resizes.changed(Cache.metaNamespaceKeyFunc(claim));
        }
    }

    private void wakeClaims() {
        wakeClaims(_ -> true);
    }

    private void wakeClaims(Predicate<PersistentVolumeClaim> concerned) {
        view.claims.getStore().list().stream()
                .filter(concerned)
                .filter(Provisioner::waitsForUs)
                .forEach(claim -> provisions.changed(Order.volumeName(claim)));
    }

    private void wakeLabel(HasMetadata node) {
        labels.changed(node.getMetadata().getName());
    }

    private void wakeNode(Node node) {
        if (evict && nodeLoss.concerns(node)) {
            losses.changed(node.getMetadata().getName());
        }
    }

    private void volumeChanged(Volume volume) {
        Attacher.holderName(volume).ifPresent(attachments::changed);
        wakeAround(volume.getMetadata().getName());
    }

    private void persistentVolumeChanged(PersistentVolume persistentVolume) {
        Handle.of(persistentVolume).map(Handle::name).ifPresent(this::wakeAround);
        wakeAffinity(persistentVolume);
        Optional.ofNullable(persistentVolume.getSpec().getClaimRef())
                .flatMap(claim ->
                        ClaimView.find(view.claims, Cache.namespaceKeyFunc(claim.getNamespace(), claim.getName())))
                .filter(Provisioner::waitsForUs)
                .ifPresent(this::claimChanged);
    }

    private void wakeAround(String volumeName) {
        provisions.changed(volumeName);
        for (PersistentVolume persistentVolume : view.persistentVolumesNaming(volumeName)) {
            reclaims.changed(persistentVolume.getMetadata().getName());
            Optional.ofNullable(persistentVolume.getSpec().getClaimRef())
                    .ifPresent(claim -> resizes.changed(Cache.namespaceKeyFunc(claim.getNamespace(), claim.getName())));
            view.attachmentsOf(persistentVolume)
                    .forEach(attachment ->
                            attachments.changed(attachment.getMetadata().getName()));
        }
    }

    private void attachmentChanged(VolumeAttachment attachment) {
        if (ClaimView.isOurs(attachment)) {
            attachments.changed(attachment.getMetadata().getName());
            ClaimView.persistentVolumeName(attachment).ifPresent(reclaims::changed);
            ClaimView.find(view.nodes, attachment.getSpec().getNodeName()).ifPresent(this::wakeNode);
        }
    }
}
