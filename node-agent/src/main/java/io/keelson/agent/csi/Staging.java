package io.keelson.agent.csi;

import io.grpc.Status;
import io.grpc.StatusException;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.AgentDevices.Attachment;
import io.keelson.agent.device.AgentDevices.Inventory;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.Waiting;
import io.keelson.agent.linux.MountCalls;
import io.keelson.authority.VolumeHandle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Stages and publishes volumes, and undoes both. It remembers nothing: each step starts from the mount table and the
/// devices, so it can be repeated, by a later mounter too. The caller runs one step at a time for a volume.
record Staging(
        AgentDevices agent, Publications publications, StallLimits stalls, Growth growth, Duration attachTimeout) {
    private static final Logger LOG = LoggerFactory.getLogger(Staging.class);

    /// What the agent says of one volume.
    ///
    /// @param device that of this very attachment, unless it has none or that has failed
    private record Attached(VolumeHandle handle, Attachment attachment, Optional<Device> device) {}

    void stage(VolumeHandle handle, Path staging, Access access) throws IOException, StatusException {
        Attached volume = attached(handle);
        switch (access) {
            case Access.Raw _ -> openRaw(volume);
            case Access.Mounted mounted -> mount(volume, staging, mounted);
        }
    }

    void unstage(VolumeHandle handle, Path staging) throws IOException, StatusException {
        refuseForeign(staging);
        Optional<Device> found = agent.inventory().device(handle);
        if (found.isEmpty() || isMountedElsewhere(found, staging)) {
            unmount(staging);
            return;
        }
        Device device = found.get();
        stalls.unlessStalled(device, () -> {
            // Unmounting writes nothing out while another namespace still has a copy of the mount.
            flushIfPossible(device);
            unmount(staging);
        });
        agent.remove(device);
    }

    void publish(VolumeHandle handle, Path staging, Path target, Access access, boolean readOnly)
            throws IOException, StatusException {
        Attached volume = attached(handle);
        refuseDead(volume, target);
        Device device = switch (access) {
            case Access.Raw _ -> openRaw(volume);
            case Access.Mounted mounted -> staged(volume, staging, mounted);
        };
        Optional<Mount> present = Mount.at(target);
        if (present.isPresent() && present.get().shows(device)) {
            if (present.get().readOnly() != readOnly) {
                String mode = readOnly ? "writable" : "read-only";
                throw Refusals.of(Status.ALREADY_EXISTS, "%s is published already, and is %s.", target, mode);
            }
            return;
        }
        refuseForeign(target);
        Path source = access instanceof Access.Raw ? device.path() : staging;
        if (access instanceof Access.Mounted) {
            Files.createDirectories(target);
        } else if (Files.notExists(target)) {
            Files.createFile(target);
        }
        if (readOnly) {
            MountCalls.bindReadOnly(source, target);
        } else {
            MountCalls.bind(source, target);
        }
    }

    void unpublish(Path target) throws IOException, StatusException {
        refuseForeign(target);
        unmount(target);
        Files.deleteIfExists(target);
    }

    /// Returns the new size of the device.
    long expand(VolumeHandle handle, long requiredBytes) throws IOException, StatusException {
        Attached volume = attached(handle);
        Device device = volume.device.orElseThrow(
                () -> Refusals.of(Status.NOT_FOUND, "Volume %s has no working device on this node.", handle.name()));
        if (volume.attachment.sizeBytes() < requiredBytes) {
            throw Refusals.of(
                    Status.UNAVAILABLE,
                    "This node has not learnt that volume %s has %d bytes. See: kubectl describe kvol %s",
                    handle.name(),
                    requiredBytes,
                    handle.name());
        }
        try {
            growth.grow(device, volume.attachment.sizeBytes());
        } catch (Ext4Growth.NeedsRemountException refusal) {
            throw Refusals.failedPrecondition("%s", String.valueOf(refusal.getMessage()));
        }
        return device.sizeBytes();
    }

    private Attached attached(VolumeHandle handle) throws IOException, StatusException {
        Optional<Attached> found = Waiting.until(attachTimeout, () -> {
            try {
                return find(handle);
            } catch (AgentDevices.AbsentException _) {
                return Optional.empty();
            }
        });
        return (found.isPresent() ? found : find(handle))
                .orElseThrow(() -> Refusals.of(
                        Status.NOT_FOUND,
                        "Volume %s%s is not attached to this node. See: kubectl describe kvol %s",
                        handle.name(),
                        handle.id() == null ? "" : " with ID " + handle.id(),
                        handle.name()));
    }

    private Optional<Attached> find(VolumeHandle handle) throws IOException {
        Inventory inventory = agent.inventory();
        return inventory.attachment(handle).map(found -> new Attached(handle, found, inventory.device(found)));
    }

    private Device openRaw(Attached volume) throws IOException {
        return agent.open(volume.attachment.id(), Optional.empty());
    }

    private Device mount(Attached volume, Path staging, Access.Mounted access) throws IOException, StatusException {
        VolumeHandle handle = volume.handle;
        Optional<Device> shown = workingAt(staging, volume);
        if (shown.isPresent()) {
            String type = Mount.at(staging).orElseThrow().type();
            if (!type.equals(access.fileSystem().type)) {
                throw Refusals.of(Status.ALREADY_EXISTS, "Volume %s is staged already, with %s.", handle.name(), type);
            }
            return shown.get();
        }
        refuseForeign(staging);
        // A device that is in use elsewhere must be neither formatted under its user nor failed.
        if (isMountedElsewhere(volume.device, staging)) {
            throw Refusals.failedPrecondition(
                    "Volume %s is mounted at another path of this node. Use one PersistentVolume for it.",
                    handle.name());
        }
        unstage(handle, staging);
        Files.createDirectories(staging);
        Device device = openFormatted(volume, access);
        try {
            stalls.unlessStalled(device, () -> {
                access.fileSystem().mount(device, staging, access.options(), access.readOnly());
                // A filesystem that was restored into a larger volume gets no call from the kubelet to grow.
                growth.attempt(device, volume.attachment.sizeBytes());
            });
        } catch (IOException failure) {
            try {
                agent.remove(device);
            } catch (IOException also) {
                failure.addSuppressed(also);
            }
            throw failure;
        }
        return device;
    }

    private Device openFormatted(Attached volume, Access.Mounted access) throws IOException, StatusException {
        String id = volume.attachment.id();
        if (access.readOnly() && agent.isBlank(id)) {
            throw Refusals.failedPrecondition(
                    "Volume %s is empty and read-only. Mount it writable once, to format it.", volume.handle.name());
        }
        return agent.open(id, access.readOnly() ? Optional.empty() : Optional.of(access.fileSystem().type));
    }

    /// The kubelet does not know that a device has failed, and will not stage it again. Nor does it after an attempt
    /// to replace the mount has broken off.
    private Device staged(Attached volume, Path staging, Access.Mounted access) throws IOException, StatusException {
        Optional<Device> shown = workingAt(staging, volume);
        return shown.isPresent() ? shown.get() : mount(volume, staging, access);
    }

    /// A kubelet that restarts asks again for the mounts of running pods. Their containers would keep the dead one,
    /// and a new one in its place would hide that.
    private static void refuseDead(Attached volume, Path target) throws IOException, StatusException {
        if (Mount.at(target).filter(Mount::mayBeOurs).isPresent()
                && shownAt(target, volume.device).isEmpty()) {
            throw Refusals.failedPrecondition(
                    "The device of volume %s has failed under this pod. Delete the pod, and the next gets a new one.",
                    volume.handle.name());
        }
    }

    /// The device that is staged there, unless its filesystem has given up. Throws if it has while pods still have it,
    /// which may yet read from it.
    private static Optional<Device> workingAt(Path staging, Attached volume) throws IOException, StatusException {
        Optional<Device> shown = shownAt(staging, volume.device);
        boolean givenUp =
                shown.isPresent() && FilesystemType.hasGivenUp(Mount.at(staging).orElseThrow());
        if (givenUp && Mount.count(shown.get()) > 1) {
            throw Refusals.of(
                    Status.UNAVAILABLE,
                    "The filesystem of volume %s has failed. It is mounted anew once the pods that still have it are gone.",
                    volume.handle.name());
        }
        return givenUp ? Optional.empty() : shown;
    }

    /// Such a device belongs to another PersistentVolume for the same volume.
    private boolean isMountedElsewhere(Optional<Device> device, Path staging) throws IOException {
        return device.isPresent()
                && shownAt(staging, device).isEmpty()
                && (Mount.count(device.get()) > 0 || publications.anyShows(device.get()));
    }

    private static Optional<Device> shownAt(Path path, Optional<Device> device) throws IOException {
        Optional<Mount> mount = Mount.at(path);
        return mount.isPresent() && device.isPresent() && mount.get().shows(device.get()) ? device : Optional.empty();
    }

    private static void flushIfPossible(Device device) {
        try {
            FlushService.flush(device);
        } catch (IOException failure) {
            device.about(LOG.atWarn()).log("Cannot write out the device: {}", failure.getMessage());
        }
    }

    private static void refuseForeign(Path path) throws IOException, StatusException {
        Optional<Mount> mount = Mount.at(path);
        if (mount.isPresent() && !mount.get().mayBeOurs()) {
            throw Refusals.failedPrecondition(
                    "%s is mounted at %s, and is no device of Keelson's. Unmount it.",
                    mount.get().source(), path);
        }
    }

    private static void unmount(Path path) throws IOException {
        while (Mount.at(path).filter(Mount::mayBeOurs).isPresent()) {
            MountCalls.unmount(path);
        }
    }
}
