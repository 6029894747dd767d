package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;

/// The running watches that the rest of the operator keeps.
public record SharedWatches(
        SharedIndexInformer<Volume> volumes,
        SharedIndexInformer<StorageNode> storageNodes,
        SharedIndexInformer<Node> nodes) {}
