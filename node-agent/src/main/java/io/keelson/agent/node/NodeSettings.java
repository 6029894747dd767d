package io.keelson.agent.node;

import io.keelson.agent.replication.ReplicationSettings;
import io.keelson.agent.store.StoreSettings;

public record NodeSettings(StoreSettings store, ReplicationSettings replication) {
    public static NodeSettings defaults() {
        return new NodeSettings(StoreSettings.defaults(), ReplicationSettings.defaults());
    }
}
