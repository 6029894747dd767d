package io.keelson.agent.csi;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceDriver;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.FileVolume;
import io.keelson.agent.device.FuseDriver;
import io.keelson.agent.device.ServedVolume;
import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.linux.IoFlusher;
import io.keelson.agent.linux.Work;
import io.keelson.agent.nbd.NbdExport;
import io.keelson.agent.nbd.NbdServer;
import io.keelson.authority.VolumeHandle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/// The agent's NBD server and devices, and the mounter's staging, over a volume in a file. It runs in the guest, either
/// inside the scenario or as a process of its own that can be killed.
final class GuestAgent {
    static final int MIB = 1 << 20;
    static final Path HOME = Path.of("/run");
    static final Path STAGING = HOME.resolve("staging");
    static final Path TARGET = HOME.resolve("target");
    static final VolumeHandle HANDLE = new VolumeHandle("demo", "id1");
    static final Access EXT4 = new Access.Mounted(FilesystemType.EXT4, "errors=remount-ro,discard", false);

    final EpollLoop loop = new EpollLoop(failure -> Runtime.getRuntime().halt(70));
    final FileVolume volume = new FileVolume("demo", HOME.resolve("volume"), 64 * MIB);
    Duration timeout = Duration.ofMinutes(10);
    Duration stallLimit = Duration.ofSeconds(60);
    DeviceDriver driver;
    Devices devices;
    Staging staging;
    ServedVolume served;
    private NbdExport export;
    private final KernelDevices kernel = new KernelDevices(Duration.ofMinutes(10));

    GuestAgent() throws IOException {
        kernel.keepTimersShort(new Background());
    }

    /// Stages and publishes, then holds all requests when a line arrives.
    public static void main(String[] arguments) throws Exception {
        IoFlusher.declare();
        var agent = new GuestAgent();
        agent.start();
        agent.attach("first");
        agent.use(EXT4);
        System.out.println("published");
        if (System.in.read() >= 0) {
            agent.volume.hold();
            while (agent.volume.heldRequests() == 0) {
                LockSupport.parkNanos(1_000_000);
            }
            System.out.println("holding");
            Thread.currentThread().join();
        }
    }

    static List<String> javaCommand(Class<?> main) {
        // Each library that is opened costs time in the guest.
        String classPath = Arrays.stream(System.getProperty("java.class.path").split(":"))
                .filter(entry -> !entry.endsWith(".jar")
                        || Path.of(entry)
                                .getFileName()
                                .toString()
                                .matches("(keelson|netty|slf4j|grpc-api|guava|jackson-(core|databind|annotations)).*"))
                .collect(Collectors.joining(":"));
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-Xmx128m",
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + HOME,
                "-Dio.netty.jfr.enabled=false",
                "-Dio.netty.machineId=00:00:00:00:00:01",
                "-Dorg.slf4j.simpleLogger.showDateTime=false",
                "-cp",
                classPath,
                main.getName());
    }

    void start() throws IOException {
        driver = DeviceDriver.choose(DeviceDriver.Choice.AUTO, HOME.resolve("fuse.sock"), timeout);
        devices = new Devices(driver, HOME.resolve("formatting"), stallLimit);
        var stalls = new StallLimits(devices);
        var growth = new Growth(kernel, new FuseDriver(HOME.resolve("fuse.sock"), Duration.ZERO));
        staging = new Staging(devices, new Publications(HOME), stalls, growth, Duration.ZERO);
    }

    void attach(String attachment) {
        onLoop(() -> {
            export = new NbdServer(loop).serve(HOME.resolve(attachment + ".sock"), volume);
            served = new ServedVolume(loop, "id1", attachment, volume, export);
            devices.attached(served);
        });
    }

    void detach(String attachment) {
        onLoop(() -> {
            export.close();
            devices.detached(attachment);
        });
    }

    void breakConnection() {
        onLoop(export::dropClients);
    }

    void stopListening() {
        onLoop(export::close);
    }

    void stop() {
        stopListening();
        devices.close();
    }

    void resume() {
        onLoop(volume::resume);
    }

    void use(Access access) throws Exception {
        staging.stage(HANDLE, STAGING, access);
        staging.publish(HANDLE, STAGING, TARGET, access, false);
    }

    void release() throws Exception {
        staging.unpublish(TARGET);
        staging.unstage(HANDLE, STAGING);
    }

    Device device() throws IOException {
        return devices.inventory().device(HANDLE).orElseThrow();
    }

    private void onLoop(Work work) {
        CompletableFuture.runAsync(
                        () -> {
                            try {
                                work.run();
                            } catch (IOException failure) {
                                throw new UncheckedIOException(failure);
                            }
                        },
                        loop)
                .join();
    }
}
