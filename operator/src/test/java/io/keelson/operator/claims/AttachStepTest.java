package io.keelson.operator.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.crds.Volume;
import io.keelson.operator.Manifests;
import org.junit.jupiter.api.Test;

class AttachStepTest {
    private static final String MINE = "va/uid";
    private static final String SERVING = "attachment: {id: a1, node: n1, uri: somewhere}";

    private static AttachStep decide(String holder, String attachTo, String status) {
        return AttachStep.decide(
                Manifests.read(VolumeAttachment.class, "metadata: {name: va, uid: uid}\nspec: {nodeName: n1}"),
                Manifests.read(
                        Volume.class,
                        """
                        metadata: {name: demo, annotations: {keelson.io/volume-attachment: '%s'}}
                        spec: {attachTo: %s}
                        status: {authority: {volumeId: id}, holder: %s, %s}""",
                        holder,
                        attachTo,
                        holder.equals(MINE) ? "{name: va, uid: uid, node: n1}" : null,
                        status));
    }

    @Test
    void aFreeVolumeIsTakenAndConfirmedOnceItServes() {
        assertThat(decide("", null, "")).isEqualTo(new AttachStep.Take());
        assertThat(decide(MINE, "n1", "attachment: {id: a1, node: n1}")).isEqualTo(new AttachStep.Wait());
        assertThat(decide(MINE, "n1", SERVING)).isEqualTo(new AttachStep.Confirm("id", "a1"));
    }

    @Test
    void aHolderPutsBackASpecThatWasOverwritten() {
        assertThat(decide(MINE, null, SERVING)).isEqualTo(new AttachStep.Take());
        assertThat(decide(MINE, "n2", SERVING)).isEqualTo(new AttachStep.Take());
    }

    @Test
    void anotherHoldersAttachmentIsNeitherTakenNorConfirmed() {
        assertThat(decide("other/uid", "n2", "")).isEqualTo(new AttachStep.Wait());
        assertThat(decide("va/earlier", "n1", SERVING)).isEqualTo(new AttachStep.Wait());
        assertThat(decide(MINE, "n1", "attachment: {id: a1, node: n2, uri: somewhere}"))
                .isEqualTo(new AttachStep.Wait());
    }

    @Test
    void theLastAttachmentMustBeGoneEvenOnTheSameNode() {
        assertThat(decide("", null, SERVING)).isEqualTo(new AttachStep.Wait());
    }

    @Test
    void anAttachmentMadeByHandIsLeftAlone() {
        assertThat(decide("", "n1", SERVING)).asString().contains("Refuse", "Clear its spec.attachTo");
    }

    @Test
    void onlyLastingTroubleIsAnError() {
        String ready = "conditions: [{type: Ready, status: 'False', reason: %s, message: Why.}]";

        assertThat(decide(MINE, "n1", ready.formatted("Electing"))).isEqualTo(new AttachStep.Wait());
        assertThat(decide(MINE, "n1", ready.formatted("NoFenceQuorum"))).isEqualTo(new AttachStep.Refuse("Why."));
    }
}
