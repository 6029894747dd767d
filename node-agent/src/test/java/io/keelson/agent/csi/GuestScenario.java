package io.keelson.agent.csi;

import static io.keelson.agent.csi.GuestAgent.EXT4;
import static io.keelson.agent.csi.GuestAgent.HANDLE;
import static io.keelson.agent.csi.GuestAgent.MIB;
import static io.keelson.agent.csi.GuestAgent.TARGET;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.NbdControl;
import io.keelson.agent.device.Programs;
import io.keelson.agent.linux.MountCalls;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/// What [KernelGuestTest] checks, as one story. It uses no test library, since each class loads slowly in the guest.
final class GuestScenario {
    static final String ALL_PASSED = "all steps passed";
    static final String GAVE_UP = "no further step is run";

    /// The kernel rounds the timer of 1 s up to at most 2.
    private static final Duration LONGER_THAN_THE_TIMER = Duration.ofSeconds(4);
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final long PF_MEMALLOC_NOIO = 0x80000;

    private GuestAgent agent;
    private VerifiedWriters writers;

    private interface Step {
        void run() throws Exception;
    }

    public static void main(String[] arguments) {
        var scenario = new GuestScenario();
        step("a kill of the server with requests in flight", scenario::kill);
        step("a wait longer than the request timer", scenario::longWait);
        step("connections that break under load", scenario::brokenConnections);
        step("a planned restart that outlasts the request timer", scenario::restart);
        step("every write is there, and the filesystem is clean", scenario::verify);
        step("the socket takes a burst of writes with no reader", scenario::sendBuffer);
        step("trim", scenario::trim);
        step("a resize while writes wait holds up no other device", scenario::resizeWhileWritesWait);
        step("resize", scenario::resize);
        step("a device that something else disconnects counts as dead", scenario::foreignDisconnection);
        step("an ext4 that has given up is noticed", scenario::failedFilesystem);
        step("a detach fails held requests, and the next attachment gets a new device", scenario::detach);
        step("a volume that does not answer is unstaged", scenario::stall);
        step("requests in flight fail in the end if no agent returns", scenario::abandon);
        step("and so they do if the agent was killed", scenario::abandonAfterKill);
        step("XFS and raw block", scenario::otherKinds);
        System.out.println(ALL_PASSED);
        System.exit(0);
    }

    private static void step(String name, Step step) {
        long start = System.nanoTime();
        try {
            step.run();
            System.out.println("passed in " + millisSince(start) + " ms: " + name);
        } catch (Exception | AssertionError failure) {
            System.out.println("FAILED: " + name);
            failure.printStackTrace(System.out);
            System.out.println(GAVE_UP);
            Runtime.getRuntime().halt(1);
        }
    }

    /// This process takes the place of the one that is killed, so the pause leaves out the start of a JVM.
    private void kill() throws Exception {
        var command = new ProcessBuilder(GuestAgent.javaCommand(GuestAgent.class))
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        command.environment().put("MODPROBE_OPTIONS", "-d " + modulesInGzip());
        Process first = command.start();
        agent = new GuestAgent();
        until("the module is loaded", () -> Files.exists(Path.of("/sys/module/nbd")) || !first.isAlive());
        agent.start();
        agent.attach("warm-up");
        agent.detach("warm-up");
        BufferedReader says = first.inputReader(UTF_8);
        check("published".equals(says.readLine()), "the first agent publishes");
        check(Mount.at(TARGET).orElseThrow().source().equals("/dev/nbd0"), "the pod's path is on nbd");
        check(isIoFlusher(first), "every thread of the agent is an I/O flusher");
        until("the timer is 1 s", () -> hasShortTimer(NbdControl.devices().getFirst()));
        writers = new VerifiedWriters(TARGET);
        writers.awaitProgress();
        first.getOutputStream().write('\n');
        first.getOutputStream().flush();
        check("holding".equals(says.readLine()), "requests are in flight");

        long killed = System.nanoTime();
        first.destroyForcibly().waitFor();
        agent.start();
        agent.attach("first");
        long listening = millisSince(killed);
        writers.awaitProgress();
        System.out.println("pause: " + millisSince(killed) + " ms from the kill; the new server listened after "
                + listening + " ms");
    }

    /// Some distributions pack their modules so. The file keeps its name, by which the index knows it.
    private static String modulesInGzip() throws IOException {
        return Programs.run("sh", "-ec", """
                module=$(modprobe --show-depends nbd | sed 's/^insmod //; s/ *$//')
                copy=/run/gzip/lib/modules/$(uname -r)
                mkdir -p "$copy/kernel/drivers/block"
                ln -s "${module%/kernel/*}"/modules.* "$copy"
                busybox xzcat "$module" | gzip >"$copy/kernel/${module##*/kernel/}"
                echo /run/gzip
                """);
    }

    private static boolean isIoFlusher(Process process) throws IOException {
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
            for (Path thread : threads.toList()) {
                String stat = Files.readString(thread.resolve("stat"));
                long flags =
                        Long.parseLong(stat.substring(stat.lastIndexOf(')')).split(" ", -1)[7]);
                if ((flags & PF_MEMALLOC_NOIO) == 0) {
                    return false;
                }
            }
        }
        return true;
    }

    private static boolean hasShortTimer(Device device) throws IOException {
        return Files.readString(device.attribute("queue/io_timeout")).strip().equals("1000");
    }

    private void longWait() throws Exception {
        until("the timer is 1 s", () -> hasShortTimer(agent.device()));
        holdRequests();
        Thread.sleep(LONGER_THAN_THE_TIMER);
        check(Programs.run("dmesg").contains("Possible stuck request"), "the timer has fired");
        agent.resume();
        writers.awaitProgress();
    }

    private void brokenConnections() {
        for (int round = 0; round < 3; round++) {
            until("the timer is 1 s", () -> hasShortTimer(agent.device()));
            writers.awaitProgress();
            long broken = System.nanoTime();
            agent.breakConnection();
            writers.awaitProgress();
            System.out.println("pause: " + millisSince(broken) + " ms from a broken connection");
        }
    }

    private void restart() throws Exception {
        holdRequests();
        agent.stop();
        agent.resume();
        Thread.sleep(LONGER_THAN_THE_TIMER);
        agent.start();
        agent.attach("first");
        writers.awaitProgress();
        agent.use(EXT4);
    }

    private void verify() throws Exception {
        writers.stop();
        check(!Programs.run("dmesg").contains("I/O error"), "the kernel saw no I/O error");
        releaseAll();
        Programs.run("e2fsck", "-fn", GuestAgent.HOME.resolve("volume").toString());
        agent.use(EXT4);
        writers.verify();
    }

    /// A request counts as in flight only once the kernel has sent those before it.
    private void sendBuffer() throws Exception {
        var thawed = new CompletableFuture<Void>();
        Path burst = Files.write(TARGET.resolve("burst"), new byte[8 * MIB]);
        MountCalls.sync(TARGET);
        agent.loop.execute(thawed::join);
        var write = new FutureTask<>(() ->
                Programs.run("dd", "if=/dev/zero", "of=" + burst, "bs=8M", "count=1", "oflag=direct", "conv=notrunc"));
        Thread.ofPlatform().start(write);
        Device device = NbdControl.devices().getFirst();
        until("the burst is sent", () -> device.statistics().writesInFlight() >= 4);
        thawed.complete(null);
        write.get();
        Files.delete(burst);
    }

    private void trim() throws Exception {
        Files.write(TARGET.resolve("large"), new byte[8 * MIB]);
        MountCalls.sync(TARGET);
        long full = agent.volume.usedBytes();
        Files.delete(TARGET.resolve("large"));
        MountCalls.sync(TARGET);
        until("the space is free", () -> agent.volume.usedBytes() < full - 7 * MIB);
    }

    /// Reads go on meanwhile, as they do when the disks are full.
    private void resizeWhileWritesWait() throws Exception {
        agent.volume.holdWrites();
        var write = new FutureTask<>(() ->
                Programs.run("dd", "if=/dev/zero", "of=" + TARGET.resolve("held"), "bs=4096", "count=1", "conv=fsync"));
        Thread.ofPlatform().start(write);
        until("a write is held", () -> agent.volume.heldRequests() > 0);
        agent.volume.sizeBytes = 128 * MIB;

        try {
            agent.staging.expand(HANDLE, 128 * MIB);
            check(false, "the resize is put off");
        } catch (IOException refusal) {
            check(refusal.getMessage().contains("requests that wait"), "the resize is put off: " + refusal);
        }
        // This takes the lock that all devices share.
        new NbdControl().setTimeouts(agent.device(), NbdControl.Timeouts.serving(agent.timeout));
        agent.resume();
        write.get();
    }

    private void foreignDisconnection() throws Exception {
        agent.driver.remove(agent.device());
        until("the agent knows", () -> agent.devices.inventory().devices().isEmpty());
        check(fault().equals(Optional.of(DeviceFault.Kind.DEVICE_DEAD)), "the pod's mount is dead");
        remountForTheNextPod();
    }

    private void failedFilesystem() throws Exception {
        Files.writeString(Path.of("/sys/fs/ext4", agent.device().kernelName(), "trigger_fs_error"), "test");
        check(fault().equals(Optional.of(DeviceFault.Kind.FILESYSTEM_FAILED)), "the filesystem has failed");
        remountForTheNextPod();
    }

    private Optional<DeviceFault.Kind> fault() throws IOException {
        return MountFaults.of(
                Mount.at(TARGET).orElseThrow(), agent.devices.inventory().device(HANDLE));
    }

    private void remountForTheNextPod() throws Exception {
        agent.staging.unpublish(TARGET);
        agent.use(EXT4);
        check(fault().isEmpty(), "the next pod's mount works");
        writers.verify();
    }

    private void resize() throws Exception {
        agent.volume.sizeBytes = 320 * MIB;
        check(agent.staging.expand(GuestAgent.HANDLE, 320 * MIB) == 320 * MIB, "the device has grown");
        check(MountCalls.usage(TARGET).totalBytes() > 256 * MIB, "the mounted filesystem has grown");
        writers.verify();
    }

    private void detach() throws Exception {
        Device first = agent.device();
        startWritersAndHold();
        agent.detach("first");
        writers.awaitFailure();
        agent.resume();

        agent.attach("second");
        agent.staging.unpublish(TARGET);
        agent.use(EXT4);
        check(!agent.device().name().equals(first.name()), "the device is new");
        until("the first device is gone", () -> agent.driver.list().size() == 1);
    }

    /// More is dirty than the server takes in, so the kernel's sender waits on a full socket.
    private void stall() throws Exception {
        agent.stallLimit = Duration.ofSeconds(2);
        restartAgent();
        Files.write(TARGET.resolve("dirty"), new byte[48 * MIB]);
        agent.volume.hold();
        releaseAll();
        agent.resume();
    }

    private void abandon() throws Exception {
        agent.stallLimit = TIMEOUT;
        agent.timeout = Duration.ofSeconds(2);
        restartAgent();
        agent.use(EXT4);
        startWritersAndHold();
        agent.stop();
        writers.awaitFailure();
        agent.resume();

        agent.timeout = TIMEOUT;
        agent.start();
        agent.attach("second");
        releaseAll();
    }

    private void abandonAfterKill() throws Exception {
        agent.use(EXT4);
        Device device = agent.device();
        until("the timer is 1 s", () -> hasShortTimer(device));
        startWritersAndHold();
        agent.stopListening();
        KernelDevices.abandon(device);
        writers.awaitFailure();
        agent.resume();

        restartAgent();
        releaseAll();
    }

    private void otherKinds() throws Exception {
        byte[] text = "kept".getBytes(UTF_8);
        agent.served.zero(0, agent.volume.sizeBytes);
        var xfs = new Access.Mounted(FilesystemType.XFS, "discard", false);
        agent.use(xfs);
        Files.write(TARGET.resolve("file"), text);
        releaseAll();
        agent.use(xfs);
        check(Arrays.equals(Files.readAllBytes(TARGET.resolve("file")), text), "XFS keeps a file");
        releaseAll();

        agent.use(new Access.Raw(false));
        Files.write(TARGET, text, StandardOpenOption.WRITE);
        releaseAll();
        check(Arrays.equals(agent.served.read(0, text.length), text), "a raw write arrives");
    }

    private void restartAgent() throws IOException {
        agent.stop();
        agent.start();
        agent.attach("second");
    }

    private void startWritersAndHold() {
        writers = new VerifiedWriters(TARGET);
        writers.awaitProgress();
        holdRequests();
    }

    private void holdRequests() {
        agent.volume.hold();
        until("a request is held", () -> agent.volume.heldRequests() > 0);
    }

    private void releaseAll() throws Exception {
        agent.release();
        until(
                "no device is left",
                () -> agent.driver.list().isEmpty()
                        && agent.devices.inventory().devices().isEmpty());
    }

    static void check(boolean holds, String claim) {
        if (!holds) {
            throw new AssertionError("not true: " + claim);
        }
    }

    static void until(String claim, Callable<Boolean> condition) {
        long start = System.nanoTime();
        try {
            while (!condition.call()) {
                check(millisSince(start) < TIMEOUT.toMillis(), claim);
                Thread.sleep(20);
            }
        } catch (Exception failure) {
            throw new AssertionError("not true: " + claim, failure);
        }
    }

    private static long millisSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1_000_000;
    }
}
