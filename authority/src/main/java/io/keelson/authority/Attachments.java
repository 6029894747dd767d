package io.keelson.authority;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Plan.ConditionType;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Keeps the one attachment where it was asked for (T1, T2).
final class Attachments {
    private Attachments() {}

    static void follow(Pass pass) {
        Draft draft = pass.draft;
        if (!Objects.equals(draft.lapsedPromotion, pass.request.promoted())) {
            draft.lapsedPromotion = null;
        }
        String wanted = pass.request.attachTo();
        if (wanted == null) {
            if (draft.attachment != null) {
                change(pass, null, "the volume was detached");
            }
        } else if (!draft.isAttachedTo(wanted) && mayAttach(pass, wanted)) {
            change(pass, create(pass, wanted), "the volume is attached to " + wanted);
        }
        pass.attachmentReport()
                .filter(_ -> !Staffing.awaitsFirstStores(pass))
                .ifPresent(report -> recordIncarnation(pass, report.incarnation()));
    }

    static Attachment create(Pass pass, String node) {
        return new Attachment(Identities.randomId(pass.observation.random()), node, null);
    }

    /// A node that cannot serve leaves the present attachment alone, so that a typing error costs no client its
    /// disk.
    private static boolean mayAttach(Pass pass, String name) {
        if (pass.draft.lineage.discarded() || (pass.request.deleting() && pass.draft.attachment == null)) {
            return false;
        }
        if (pass.draft.lineage.filling().isPresent()) {
            pass.obstruct(
                    ConditionType.ATTACHED, Reason.RESTORING.because("The volume is attached once it is filled."));
            return false;
        }
        Optional<NodeFacts> node = pass.node(name);
        if (node.isEmpty()) {
            pass.obstruct(
                    ConditionType.ATTACHED,
                    Reason.UNKNOWN_NODE.because("There is no storage node " + name
                            + ". The attachment was not changed. Correct spec.attachTo, or start an agent there."));
            return false;
        }
        if (!Versions.canServe(pass, node.get())) {
            pass.obstruct(
                    ConditionType.ATTACHED,
                    Reason.UNUSABLE_NODE.because("The agent on " + name
                            + " is too old for this volume. The attachment was not changed. Upgrade the agent."));
            return false;
        }
        return true;
    }

    private static void change(Pass pass, @Nullable Attachment next, String why) {
        pass.draft.attachment = next;
        pass.draft.lapsedPromotion = pass.request.promoted();
        if (pass.draft.epoch > 0) {
            Elections.begin(pass, Reason.NEW_EPOCH.because(why));
        }
    }

    private static void recordIncarnation(Pass pass, String incarnation) {
        Attachment attachment = requireNonNull(pass.draft.attachment);
        if (incarnation.equals(attachment.incarnation())) {
            return;
        }
        pass.draft.attachment = new Attachment(attachment.id(), attachment.node(), incarnation);
        // An epoch that has no primary yet has carried no I/O, so it is as good as a new one.
        if (pass.draft.primary != null) {
            Elections.begin(pass, Reason.NEW_EPOCH.because("the attachment on " + attachment.node() + " started"));
        }
    }
}
