package io.keelson.agent.cluster;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.agent.transfer.Invitation;
import io.keelson.crds.Transfer;
import io.keelson.kube.Api;

/// Passes on what Transfers grant.
final class Invitations {
    private Invitations() {}

    /// The caller starts it.
    static SharedIndexInformer<Transfer> informer(KubernetesClient client, Orders orders) {
        SharedIndexInformer<Transfer> transfers = Api.informer(client.resources(Transfer.class));
        Api.listen(
                transfers,
                (_, transfer) -> {
                    if (transfer.isMarkedForDeletion()) {
                        orders.withdraw(transfer.getMetadata().getName());
                    } else {
                        orders.invite(of(transfer));
                    }
                },
                transfer -> orders.withdraw(transfer.getMetadata().getName()));
        return transfers;
    }

    private static Invitation of(Transfer transfer) {
        Transfer.Grant grant = transfer.grant();
        return new Invitation(
                transfer.getMetadata().getName(),
                grant.key(),
                grant.volume(),
                grant.volumeId(),
                grant.replica(),
                grant.includeUncommitted());
    }
}
