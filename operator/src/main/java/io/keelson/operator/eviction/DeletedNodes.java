package io.keelson.operator.eviction;

import io.keelson.kube.Api;
import io.keelson.operator.claims.ClaimView;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Requeue;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/// Treats a Node that was deleted as lost. Kubernetes would keep a volume on it for six minutes.
public final class DeletedNodes extends ClusterController {
    private final ClaimView view;
    private final NodeLoss nodeLoss;

    /// Names whose Node is gone while Keelson's volumes, or their pods, are still there.
    private final Set<String> deleted = new HashSet<>();

    public DeletedNodes(ClaimView view, NodeLoss nodeLoss, Clock clock) {
        super("move pods off deleted nodes", clock);
        this.view = view;
        this.nodeLoss = nodeLoss;
    }

    @Override
    protected void watch() {
        wakeOn(view.attachments());
        Api.listen(view.hosts(), (_, _) -> {}, _ -> wake());
    }

    @Override
    protected Requeue round() {
        view.nodesWithAttachments().stream()
                .filter(name -> Api.cached(view.hosts(), name).isEmpty())
                .forEach(deleted::add);
        List<String> names = List.copyOf(deleted);
        forEach(names, name -> {
            if (!nodeLoss.advance(name)) {
                deleted.remove(name);
            }
        });
        return Requeue.pollWhile(!names.isEmpty());
    }
}
