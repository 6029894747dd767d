package io.keelson.authority.election;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import org.jspecify.annotations.Nullable;

/// Keeps the one attachment where it was asked for (T1, T2).
public final class Attachments {
    private Attachments() {}

    /// A promotion that has lapsed stays so until the request changes.
    public static Decision forgetLapsedPromotion(VolumeState volume) {
        String lapsed = volume.memory().lapsedPromotion();
        return lapsed == null || lapsed.equals(volume.request().promoted())
                ? Decision.none()
                : new Decision.SetLapsedPromotion(null);
    }

    public static Decision follow(VolumeState volume) {
        String wanted = volume.request().attachTo();
        boolean attached = volume.attachedNode().isPresent();
        if (wanted == null) {
            return attached ? change(volume, new Decision.Attach(null), "the volume was detached") : Decision.none();
        }
        boolean going = volume.lineage().discarded() || (volume.request().deleting() && !attached);
        if (going || volume.isAttachedTo(wanted)) {
            return Decision.none();
        }
        Notice obstacle = obstacle(volume, wanted);
        return obstacle != null
                ? new Decision.Obstacle(ConditionType.ATTACHED, obstacle)
                : change(volume, create(volume, wanted), "the volume is attached to " + wanted);
    }

    /// A new attachment, with an ID of its own. It needs a new epoch.
    public static Decision create(VolumeState volume, String node) {
        return new Decision.Attach(new Attachment(volume.observation().newId(), node, null));
    }

    /// A node that cannot serve leaves the present attachment alone, so that a typing error costs no client its
    /// disk.
    private static @Nullable Notice obstacle(VolumeState volume, String name) {
        if (volume.lineage().filling().isPresent()) {
            return Reason.RESTORING.because("The volume is attached once it is filled.");
        }
        if (volume.node(name).isEmpty()) {
            return Reason.UNKNOWN_NODE.because("There is no storage node " + name
                    + ". The attachment was not changed. Correct spec.attachTo, or start an agent there.");
        }
        if (volume.node(name).filter(volume::canServeOn).isEmpty()) {
            return Reason.UNUSABLE_NODE.because("The agent on " + name
                    + " is too old for this volume. The attachment was not changed. Upgrade the agent.");
        }
        return null;
    }

    private static Decision change(VolumeState volume, Decision attach, String why) {
        return attach.and(new Decision.SetLapsedPromotion(volume.request().promoted()))
                .and(volume.epoch() > 0 ? Elections.begin(volume, Reason.NEW_EPOCH.because(why)) : Decision.none());
    }

    public static Decision recordIncarnation(VolumeState volume) {
        Attachment attachment = volume.authority().attachment();
        String incarnation = volume.attachmentReport()
                .filter(report -> isCurrent(volume, report))
                .map(AttachmentReport::incarnation)
                .orElse(null);
        if (attachment == null
                || incarnation == null
                || incarnation.equals(attachment.incarnation())
                || !volume.firstStores().over()) {
            return Decision.none();
        }
        // An epoch that has no primary yet has carried no I/O, so it is as good as a new one.
        Notice cause = Reason.NEW_EPOCH.because("the attachment on " + attachment.node() + " started");
        return new Decision.Attach(new Attachment(attachment.id(), attachment.node(), incarnation))
                .and(volume.authority().primary() != null ? Elections.begin(volume, cause) : Decision.none());
    }

    /// An operator whose watch lags would otherwise name an old incarnation each time that another names the new one.
    private static boolean isCurrent(VolumeState volume, AttachmentReport report) {
        return report.awaitedEpoch() == 0
                || report.awaitedEpoch() > volume.authority().ledEpoch();
    }
}
