package io.keelson.e2e.bench;

import io.keelson.e2e.system.Command;
import io.keelson.e2e.system.Folders;
import io.keelson.e2e.system.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/// QEMU's quorum driver over three nbdkit servers. It syncs only on a flush, encrypts nothing and checks no read.
final class QemuQuorum {
    private QemuQuorum() {}

    /// Returns fio's engine for it.
    static List<String> start(Workshop workshop) {
        Path directory = Folders.create(workshop.scratch().resolve("quorum"));
        var driver = new StringBuilder("driver=quorum,node-name=vol,vote-threshold=1,read-pattern=fifo");
        for (int replica = 0; replica < 3; replica++) {
            int port = startReplica(workshop, directory.resolve("replica" + replica));
            for (String option :
                    List.of("driver=nbd", "server.type=inet", "server.host=" + Ports.LOOPBACK, "server.port=" + port)) {
                driver.append(",children.%d.%s".formatted(replica, option));
            }
        }
        Path socket = directory.resolve("nbd.sock");
        Path ready = directory.resolve("ready");
        Command front = Command.of("qemu-storage-daemon", "--pidfile", ready, "--blockdev", driver)
                .with("--nbd-server", "addr.type=unix,addr.path=" + socket)
                .with("--export", "type=nbd,id=vol,node-name=vol,name=,writable=on");
        workshop.start(directory, front).await("QEMU to serve", () -> Files.exists(ready));
        return Fio.nbd("nbd+unix:///?socket=" + socket);
    }

    private static int startReplica(Workshop workshop, Path directory) {
        Path image = Folders.create(directory).resolve("image");
        Command.of("truncate", "--size=" + Fio.VOLUME_BYTES, image).run();
        int port = Ports.pick();
        workshop.start(directory, Command.of("nbdkit", "--foreground", "-i", Ports.LOOPBACK, "-p", port, "file", image))
                .await("nbdkit to listen", () -> Ports.isListening(port));
        return port;
    }
}
