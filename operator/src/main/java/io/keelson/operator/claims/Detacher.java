package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import java.util.Optional;

/// Frees a volume whose VolumeAttachment is going or gone, which fences its node. See [Attacher] for the rules.
public final class Detacher extends Controller<Volume> {
    private final ClaimView view;

    public Detacher(ApiClient api, ClaimView view, Clock clock) {
        super("detach volumes", view.volumes, api, clock);
        this.view = view;
        view.attachments.listen(
                attachment -> view.volumesByHolder.get(nameOf(attachment)).forEach(this::wake));
    }

    @Override
    protected boolean needsPass(Volume volume) {
        return Attacher.holderName(volume).isPresent();
    }

    /// Each pass makes one change, and that change brings the next pass.
    @Override
    protected void pass(Volume volume) {
        String holder = Attacher.holderName(volume).orElseThrow();
        // The live read comes after the volume's, so that it is at least as new as what that says of it.
        if (isKept(volume, view.attachments.get(holder)) || isKept(volume, api.get(VolumeAttachment.class, holder))) {
            return;
        }
        if (annotationOf(volume, Names.HOLDER_ANNOTATION).isPresent()
                || volume.getSpec().attachTo() != null) {
            Attacher.repeatInSpec(api, volume, null);
        } else {
            api.patchStatus(volume, ApiClient.field(Attacher.HOLDER, null));
        }
    }

    private static boolean isKept(Volume volume, Optional<VolumeAttachment> attachment) {
        return attachment.filter(found -> Attacher.keeps(found, volume)).isPresent();
    }
}
