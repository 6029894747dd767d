package io.keelson.agent.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.keelson.agent.csi.wire.NodeGetVolumeStatsRequest;
import io.keelson.agent.csi.wire.NodeGetVolumeStatsResponse;
import io.keelson.agent.csi.wire.NodeGrpc;
import io.keelson.agent.csi.wire.NodePublishVolumeRequest;
import io.keelson.agent.csi.wire.NodeStageVolumeRequest;
import io.keelson.agent.csi.wire.NodeUnpublishVolumeRequest;
import io.keelson.agent.csi.wire.NodeUnstageVolumeRequest;
import io.keelson.agent.csi.wire.VolumeCapability;
import io.keelson.agent.csi.wire.VolumeCapability.AccessMode;
import io.keelson.agent.csi.wire.VolumeUsage;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceDriver;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.FileVolume;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.device.Privileges;
import io.keelson.agent.device.ServedVolume;
import io.keelson.agent.fuse.FuseSupervisor;
import io.keelson.agent.linux.MountCalls;
import io.keelson.agent.linux.RunningLoop;
import io.keelson.agent.nbd.NbdExport;
import io.keelson.agent.nbd.NbdServer;
import io.keelson.agent.rpc.PodDevices;
import io.keelson.agent.rpc.UnixGrpc;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.VolumeHandle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// Plays the kubelet to a real driver: gRPC to the mounter and from there to the agent, the supervisor, loop devices
/// and mounts.
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class NodeFixture {
    static final int MIB = 1 << 20;
    static final String HANDLE = "demo/id1";
    static final VolumeCapability EXT4 = mounted("ext4");
    static final VolumeCapability RAW = EXT4.toBuilder()
            .setBlock(VolumeCapability.BlockVolume.getDefaultInstance())
            .build();

    @RegisterExtension
    final RunningLoop running = new RunningLoop();

    private final UnixGrpc clients = new UnixGrpc();
    private final List<ManagedChannel> channels = new ArrayList<>();

    @TempDir
    Path directory;

    Path kubelet;
    PluginDirectory home;
    Path staging;
    Path target;
    FileVolume volume;
    Duration timeout = Duration.ofHours(1);
    private Process supervisor;
    DeviceDriver driver;
    Devices devices;
    ServedVolume served;
    NodeGrpc.NodeBlockingStub node;
    Duration stallLimit = Duration.ofHours(1);
    private NbdExport export;
    private PodDevices pods;
    private CsiServer mounter;
    volatile Map<String, DeviceFault> faults = Map.of();

    @BeforeAll
    static void needRoot() throws IOException {
        Privileges.needRoot();
    }

    @BeforeEach
    void start() throws Exception {
        kubelet = directory.resolve("a, b");
        Files.createDirectories(kubelet.resolve("plugins_registry"));
        home = PluginDirectory.in(kubelet);
        staging = kubelet.resolve("staged $(x) \\040");
        target = targetOf("pod 1");
        volume = new FileVolume("demo", kubelet.resolve("volume"), 320 * MIB);
        startSupervisor();
        startAgent();
        attach("first");
        startMounter();
    }

    /// Makes what a kubelet does before it asks for a pod's mount.
    Path targetOf(String pod) throws IOException {
        return targetOf(pod, HANDLE);
    }

    Path targetOf(String pod, String handle) throws IOException {
        Path parent = Files.createDirectories(kubelet.resolve("pods/" + pod + "/volumes/kubernetes.io~csi/pv"));
        describeIn(parent, handle);
        return parent.resolve("mount");
    }

    static void describeIn(Path directory, String handle) throws IOException {
        Files.writeString(
                directory.resolve("vol_data.json"),
                "{\"driverName\":\"csi.keelson.io\",\"volumeHandle\":\"" + handle + "\"}");
    }

    @AfterEach
    void stop() throws IOException {
        killSupervisor();
        stopMounter();
        String own = directory.toRealPath() + "/";
        for (Mount mount : Mount.all().toList().reversed()) {
            if (mount.target().startsWith(own)
                    && Mount.at(Path.of(mount.target())).isPresent()) {
                MountCalls.detach(Path.of(mount.target()));
            }
        }
        stopAgent();
        running.run(volume::resume);
        clients.close();
    }

    /// In a process of its own, since no process may use a device that it serves.
    void startSupervisor() throws IOException {
        Path socket = home.fuseSocket();
        Files.deleteIfExists(socket);
        supervisor = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx16m",
                        "--enable-native-access=ALL-UNNAMED",
                        "--class-path=" + System.getProperty("java.class.path"),
                        FuseSupervisor.class.getName(),
                        socket.toString())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("supervisor.log").toFile())
                .start();
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .ignoreExceptionsInstanceOf(SocketException.class)
                .untilAsserted(() ->
                        SocketChannel.open(UnixDomainSocketAddress.of(socket)).close());
    }

    void killSupervisor() {
        supervisor.destroyForcibly().onExit().join();
    }

    void startAgent() throws IOException {
        driver = DeviceDriver.choose(DeviceDriver.Choice.FUSE, home.fuseSocket(), timeout);
        devices = new Devices(driver, home.path().resolve("formatting"), stallLimit);
        devices.onFaults(reported -> faults = reported);
        pods = new PodDevices(home, devices);
        pods.serve();
    }

    void stopAgent() {
        pods.stopServing();
        running.run(export::close);
        devices.close();
    }

    void startMounter() throws IOException, InterruptedException {
        mounter = new CsiServer(
                kubelet, "node-1", new CsiServer.Timing(Duration.ofSeconds(1), timeout, Duration.ofMillis(100)));
        node = NodeGrpc.newBlockingStub(connect(home.csiSocket()));
    }

    void stopMounter() {
        channels.forEach(ManagedChannel::shutdownNow);
        mounter.close();
    }

    Optional<Device> device() throws IOException {
        return devices.inventory().device(VolumeHandle.parse(HANDLE));
    }

    CompletableFuture<?> flush() throws IOException {
        return pods.flush(device().orElseThrow().name().attachmentId());
    }

    void restartAgent() throws IOException {
        stopAgent();
        startAgent();
        attach("first");
    }

    void attach(String attachment) {
        served = running.call(() -> {
            export = new NbdServer(running.loop).serve(kubelet.resolve(attachment + ".sock"), volume);
            var result = new ServedVolume(running.loop, "id1", attachment, volume, export);
            devices.attached(result);
            devices.attachmentChanged(new AttachmentReport("id1", attachment, "run", 5, 5, 0, List.of()));
            return result;
        });
    }

    void detach(String attachment) {
        running.run(() -> {
            export.close();
            devices.detached(attachment);
        });
    }

    ManagedChannel connect(Path socket) {
        channels.add(clients.connect(socket));
        return channels.getLast();
    }

    static VolumeCapability mounted(String type, String... options) {
        return VolumeCapability.newBuilder()
                .setMount(VolumeCapability.MountVolume.newBuilder()
                        .setFsType(type)
                        .addAllMountFlags(List.of(options)))
                .setAccessMode(AccessMode.newBuilder().setMode(AccessMode.Mode.SINGLE_NODE_MULTI_WRITER))
                .build();
    }

    void stage(VolumeCapability capability) {
        stage(HANDLE, staging.toString(), capability);
    }

    CompletableFuture<?> stageInBackground(VolumeCapability capability) {
        return CompletableFuture.runAsync(() -> stage(capability), work -> new Thread(work).start());
    }

    void stage(String handle, String path, VolumeCapability capability) {
        var _ = node.nodeStageVolume(NodeStageVolumeRequest.newBuilder()
                .setVolumeId(handle)
                .setStagingTargetPath(path)
                .setVolumeCapability(capability)
                .build());
    }

    void publish(VolumeCapability capability, boolean readOnly) {
        var _ = node.nodePublishVolume(NodePublishVolumeRequest.newBuilder()
                .setVolumeId(HANDLE)
                .setStagingTargetPath(staging.toString())
                .setTargetPath(target.toString())
                .setVolumeCapability(capability)
                .setReadonly(readOnly)
                .build());
    }

    void use(VolumeCapability capability) throws IOException {
        stage(capability);
        publish(capability, false);
        assertThat(Mount.at(target).orElseThrow().shows(device().orElseThrow())).isTrue();
    }

    void unpublish() {
        var _ = node.nodeUnpublishVolume(NodeUnpublishVolumeRequest.newBuilder()
                .setVolumeId(HANDLE)
                .setTargetPath(target.toString())
                .build());
    }

    void release() {
        unpublish();
        var _ = node.nodeUnstageVolume(NodeUnstageVolumeRequest.newBuilder()
                .setVolumeId(HANDLE)
                .setStagingTargetPath(staging.toString())
                .build());
    }

    NodeGetVolumeStatsResponse statistics() {
        return node.nodeGetVolumeStats(NodeGetVolumeStatsRequest.newBuilder()
                .setVolumeId(HANDLE)
                .setVolumePath(target.toString())
                .build());
    }

    List<VolumeUsage> usage() {
        return statistics().getUsageList();
    }

    void writeDurably(String file, byte[] bytes) throws IOException {
        try (var channel = FileChannel.open(Files.write(target.resolve(file), bytes))) {
            channel.force(true);
        }
    }

    CompletableFuture<?> writeInBackground(String file, byte[] bytes) {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        writeDurably(file, bytes);
                    } catch (IOException failure) {
                        throw new UncheckedIOException(failure);
                    }
                },
                work -> new Thread(work).start());
    }

    static byte[] noise(int length) {
        var bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    static void assertRefused(Status status, String words, ThrowingCallable call) {
        assertThatThrownBy(call).hasMessageStartingWith(status.getCode().name()).hasMessageContaining(words);
    }
}
