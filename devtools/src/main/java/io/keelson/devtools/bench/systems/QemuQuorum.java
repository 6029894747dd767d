package io.keelson.devtools.bench.systems;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/// QEMU's quorum driver over three nbdkit servers. It syncs only on a flush, encrypts nothing and checks no read.
public final class QemuQuorum implements StorageSystem {
    public static final String NAME = "QEMU quorum";
    private static final int REPLICAS = 3;

    private final Workspace parent;
    private final long sizeBytes;
    private Workspace workspace;

    public QemuQuorum(Workspace parent, long sizeBytes) {
        this.parent = parent;
        this.sizeBytes = sizeBytes;
        workspace = parent.child();
        start();
    }

    @Override
    public String name() {
        return NAME;
    }

    public Path socket() {
        return workspace.scratch().resolve("nbd.sock");
    }

    @Override
    public List<String> engine() {
        return Fio.nbd("nbd+unix:///?socket=" + socket());
    }

    @Override
    public void renew() {
        workspace.close();
        workspace = parent.child();
        start();
    }

    /// The last, since reads go to the first.
    @Override
    public void loseReplica() {
        new Daemon(replicaDirectory(REPLICAS - 1)).kill();
    }

    private void start() {
        var driver = new StringBuilder("driver=quorum,node-name=vol,vote-threshold=1,read-pattern=fifo");
        for (int replica = 0; replica < REPLICAS; replica++) {
            int port = startReplica(replicaDirectory(replica));
            for (String option :
                    List.of("driver=nbd", "server.type=inet", "server.host=" + Ports.LOOPBACK, "server.port=" + port)) {
                driver.append(",children.%d.%s".formatted(replica, option));
            }
        }
        Path ready = workspace.scratch().resolve("ready");
        Command front = Command.of("qemu-storage-daemon", "--pidfile", ready, "--blockdev", driver)
                .with("--nbd-server", "addr.type=unix,addr.path=" + socket())
                .with("--export", "type=nbd,id=vol,node-name=vol,name=,writable=on");
        workspace.start(workspace.scratch(), front).await("QEMU to serve", () -> Files.exists(ready));
    }

    private Path replicaDirectory(int replica) {
        return workspace.scratch().resolve("replica" + replica);
    }

    private int startReplica(Path directory) {
        Path image = Folders.create(directory).resolve("image");
        Command.of("truncate", "--size=" + sizeBytes, image).run();
        int port = Ports.pick();
        workspace
                .start(directory, Command.of("nbdkit", "--foreground", "-i", Ports.LOOPBACK, "-p", port, "file", image))
                .await("nbdkit to listen", () -> Ports.isListening(port));
        return port;
    }
}
