package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/// A snapshot of a local cluster's etcd, taken and restored with etcd's own tools.
public record EtcdBackup(LocalCluster cluster, Path file) {
    public static EtcdBackup take(LocalCluster cluster, Path file) {
        new ControlPlane(cluster.home()).etcdctl("snapshot", "save", file).run();
        return new EtcdBackup(cluster, file);
    }

    /// Stops and starts the API server, as Kubernetes requires. The revision is not bumped, so resourceVersions are
    /// given out a second time.
    public void restore() {
        Home home = cluster.home();
        Daemon.killTogether(cluster.daemons(List.of(Home.API_SERVER, Home.ETCD)));
        Folders.delete(home.data(Home.ETCD));
        // etcd 3.6 restores only with this tool, which 3.4 does not have.
        Path utility = Command.locate("etcdctl").resolveSibling("etcdutl");
        String peer = new ControlPlane(home).url(ControlPlane.ETCD_PEER);
        Command.of(Files.exists(utility) ? utility : Command.locate("etcdctl"), "snapshot", "restore", file)
                .with("--data-dir", home.data(Home.ETCD))
                .with("--initial-cluster", "default=" + peer, "--initial-advertise-peer-urls", peer)
                .run();
        cluster.start(Home.API_SERVER);
    }
}
