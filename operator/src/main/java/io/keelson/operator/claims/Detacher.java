package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Edits;
import io.keelson.operator.controller.Requeue;
import org.jspecify.annotations.Nullable;

/// Frees a volume whose VolumeAttachment is going or gone, which fences its node. See [Attacher] for the rules.
public final class Detacher extends Controller<Volume> {
    private final KubernetesClient client;
    private final ClaimView view;

    public Detacher(KubernetesClient client, ClaimView view, Clock clock) {
        super("detach volumes", view.volumes(), clock);
        this.client = client;
        this.view = view;
    }

    @Override
    protected void watch() {
        Api.listen(
                view.attachments(),
                attachment ->
                        view.volumesHeldBy(attachment.getMetadata().getName()).forEach(this::wake));
    }

    @Override
    protected boolean needsPass(Volume volume) {
        return Attacher.holderName(volume).isPresent();
    }

    /// Each pass makes one change, and that change brings the next pass.
    @Override
    protected Requeue pass(Volume volume) {
        Attacher.holderName(volume)
                .filter(name ->
                        !isKept(volume, Api.cached(view.attachments(), name).orElse(null)))
                // Read after the volume, so that it is at least as new as what that says of it.
                .filter(name -> !isKept(volume, Attacher.read(client, name)))
                .ifPresent(_ -> free(volume));
        return Requeue.ON_EVENT;
    }

    private static boolean isKept(Volume volume, @Nullable VolumeAttachment attachment) {
        return attachment != null && Attacher.keeps(attachment, volume);
    }

    private void free(Volume volume) {
        if (Annotations.find(volume, Names.HOLDER_ANNOTATION).isPresent()
                || volume.getSpec().attachTo() != null) {
            Attacher.repeatInSpec(client, volume, null);
        } else {
            Api.mergeStatusIfUnchanged(client, volume, Edits.field(Attacher.HOLDER, null));
        }
    }
}
