package io.keelson.operator.eviction;

import io.keelson.operator.claims.ClaimView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/// Treats a Node that was deleted as lost. Kubernetes would keep a volume on it for six minutes.
public final class DeletedNodes extends ClusterController {
    private final ClaimView view;
    private final NodeLoss nodeLoss;

    /// Names whose Node is gone while Keelson's volumes, or their pods, are still there.
    private final Set<String> deleted = new HashSet<>();

    public DeletedNodes(ApiClient api, ClaimView view, NodeLoss nodeLoss, Clock clock) {
        super("move pods off deleted nodes", api, clock);
        this.view = view;
        this.nodeLoss = nodeLoss;
        wakeOn(view.attachments);
        view.hosts.onDelete(_ -> wake());
    }

    @Override
    protected void round() {
        view.nodesWithAttachments().stream()
                .filter(name -> view.hosts.get(name).isEmpty())
                .forEach(deleted::add);
        List<String> names = List.copyOf(deleted);
        forEach(names, name -> {
            if (!nodeLoss.advance(name)) {
                deleted.remove(name);
            }
        });
        pollIf(!names.isEmpty());
    }
}
