package io.keelson.agent.cluster;

import io.keelson.agent.disks.DataDirectories;
import io.keelson.authority.Authority;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Envelope;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// What an agent says about itself.
///
/// @param address where peers reach it
/// @param deviceDriver absent unless the agent serves a kubelet
public record NodeDescription(
        String name,
        InetSocketAddress address,
        String fingerprint,
        @Nullable String zone,
        @Nullable String deviceDriver,
        @Nullable Path kubeletDirectory,
        DataDirectories disks) {
    public static final String DISK_TAG = StorageNode.DISK_TAG;

    public static boolean validName(String name) {
        return Names.isObjectName(name);
    }

    StorageNode.Spec spec() {
        return new StorageNode.Spec(
                address.getAddress().getHostAddress(),
                address.getPort(),
                fingerprint,
                zone,
                new StorageNode.Versions(Envelope.VERSION, Store.FORMAT, Authority.FORMAT));
    }
}
