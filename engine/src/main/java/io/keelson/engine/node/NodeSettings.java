package io.keelson.engine.node;

import io.keelson.engine.flow.ReplicationSettings;
import io.keelson.engine.store.disk.StoreSettings;

public record NodeSettings(StoreSettings store, ReplicationSettings replication) {
    public static NodeSettings defaults() {
        return new NodeSettings(StoreSettings.defaults(), ReplicationSettings.defaults());
    }
}
