package io.keelson.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;

/// Ways for a local cluster to lose its objects, and data by which to know a volume again.
public record Disasters(LocalCluster cluster) {
    private static final int BYTES = 300_000;

    /// The operator and the agents are left as they are.
    public void wipeEtcd() {
        Daemon.killTogether(cluster.daemons(List.of(Home.API_SERVER, Home.ETCD)));
        Folders.delete(cluster.home().data(Home.ETCD));
        cluster.start(Home.API_SERVER);
    }

    public void beginDeletingDefinitions() {
        cluster.kubectl("delete", "customresourcedefinitions", "--all", "--wait=false");
    }

    public void awaitNoDefinitions() {
        Await.until("the CRDs to go", () -> cluster.api().list(Kind.DEFINITION).isEmpty());
    }

    public List<Path> storesOf(Volume volume) {
        return volume.voters().stream()
                .map(replica -> replica.store(cluster.api()))
                .toList();
    }

    public static void write(Volume volume, long seed) {
        call(volume, Request.write(1, data(seed)));
    }

    public static void assertHolds(Volume volume, long seed) {
        assertThat(call(volume, Request.read(1, BYTES))).isEqualTo(data(seed));
    }

    private static ByteBuffer data(long seed) {
        var bytes = new byte[BYTES];
        new Random(seed).nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }

    private static ByteBuffer call(Volume volume, Request request) {
        return Folders.unchecked(() -> {
            try (var client = NbdClient.connect(volume.uri())) {
                return client.call(request);
            }
        });
    }
}
