package io.keelson.agent;

import io.keelson.agent.cluster.Cluster;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.ServedVolume;
import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.nbd.NbdExport;
import io.keelson.agent.nbd.NbdServer;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.node.Node;
import io.keelson.engine.node.NodeListener;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Acts on what the node tells the world: it serves attached devices over NBD, and has the rest published. Used on
/// the loop alone.
@SuppressWarnings(
        "NullAway.Init") // The node needs its listener first, and says nothing before it is connected and started.
final class NodeEvents implements NodeListener {
    private static final Logger LOG = LoggerFactory.getLogger(NodeEvents.class);

    private final EpollLoop loop;
    private final NbdServer server;
    private final SocketDirectory sockets;
    private final @Nullable Devices devices;
    private final Map<String, NbdExport> exports = new HashMap<>();
    private Node node;
    private Cluster cluster;

    NodeEvents(EpollLoop loop, SocketDirectory sockets, @Nullable Devices devices) {
        this.devices = devices;
        this.loop = loop;
        this.server = new NbdServer(loop);
        this.sockets = sockets;
    }

    void connect(Node node, Cluster cluster) {
        this.node = node;
        this.cluster = cluster;
    }

    @Override
    public void replicaChanged(ReplicaReport report) {
        cluster.replicaChanged(report, node.storePath(report.volumeId(), report.replica()));
    }

    @Override
    public void attachmentChanged(AttachmentReport report) {
        cluster.node().attachmentChanged(report);
        if (devices != null) {
            devices.attachmentChanged(report);
        }
    }

    @Override
    public void heldVolumeChanged(String volumeId, Optional<HeldVolumeReport> report) {
        cluster.node().heldVolumeChanged(volumeId, report);
    }

    @Override
    public void sessionChanged(SessionReport report) {
        cluster.sessionChanged(report, loop.nowNanos());
    }

    @Override
    public void rotFound(RotFinding finding) {
        cluster.rotFound(finding);
    }

    @Override
    public void attached(String volumeId, String attachmentId, BlockDevice device) {
        Path socket = sockets.socket(attachmentId);
        try {
            NbdExport export = server.serve(socket, device);
            exports.put(attachmentId, export);
            if (devices != null) {
                devices.attached(new ServedVolume(loop, volumeId, attachmentId, device, export));
            }
            cluster.node().socketChanged(attachmentId, export.uri(), null);
        } catch (IOException failure) {
            String error = "Cannot listen on %s: %s. Fix that, then restart the agent."
                    .formatted(socket, failure.getMessage());
            LOG.atError().addKeyValue("volume", device.volumeName()).log("{}", error);
            cluster.node().socketChanged(attachmentId, null, error);
        }
    }

    @Override
    public void detached(String volumeId, String attachmentId) {
        NbdExport export = exports.remove(attachmentId);
        if (export != null) {
            // The errors of the requests that it held go out first.
            loop.soon(export::close);
        }
        if (devices != null) {
            devices.detached(attachmentId);
        }
        cluster.node().detached(attachmentId);
    }

    void closeSockets() {
        exports.values().forEach(NbdExport::close);
        exports.clear();
    }
}
