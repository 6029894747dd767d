package io.keelson.agent.csi;

import static java.util.Objects.requireNonNull;

import io.grpc.Status;
import io.grpc.StatusException;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.Devices;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.ServedVolume;
import io.keelson.agent.device.VolumeHandle;
import io.keelson.agent.linux.MountCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/// Stages and publishes volumes, and undoes both. It remembers nothing: each step starts from the mount table and the
/// devices, so it can be repeated, by a later agent too. The caller runs one step at a time for a volume.
record Staging(Devices devices, Formatter formatter, Growth growth, Duration attachPatience) {
    void stage(VolumeHandle handle, Path staging, Access access) throws IOException, StatusException {
        ServedVolume volume = attached(handle);
        switch (access) {
            case Access.Raw _ -> openRaw(volume);
            case Access.Mounted mounted -> mount(handle, volume, staging, mounted);
        }
    }

    void unstage(VolumeHandle handle, Path staging) throws IOException, StatusException {
        refuseForeign(staging);
        Optional<Device> found = devices.find(handle);
        if (found.isEmpty() || isMountedElsewhere(found, staging)) {
            unmount(staging);
            return;
        }
        Device device = found.get();
        devices.unlessStalled(device, () -> {
            // Unmounting writes nothing out while another namespace still has a copy of the mount.
            device.flush();
            unmount(staging);
        });
        devices.remove(device);
    }

    void publish(VolumeHandle handle, Path staging, Path target, Access access, boolean readOnly)
            throws IOException, StatusException {
        ServedVolume volume = attached(handle);
        Device device = switch (access) {
            case Access.Raw _ -> openRaw(volume);
            case Access.Mounted mounted -> staged(handle, volume, staging, mounted);
        };
        Optional<Mount> present = Mount.at(target);
        if (present.isPresent() && present.get().shows(device)) {
            if (present.get().readOnly() != readOnly) {
                throw Refusals.of(
                        Status.ALREADY_EXISTS,
                        "%s is published already, and is %s.",
                        target,
                        readOnly ? "writable" : "read-only");
            }
            return;
        }
        refuseForeign(target);
        unmount(target);
        Path source = access instanceof Access.Raw ? device.path() : staging;
        if (access instanceof Access.Mounted) {
            Files.createDirectories(target);
        } else if (Files.notExists(target)) {
            Files.createDirectories(requireNonNull(target.getParent()));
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
        ServedVolume volume = attached(handle);
        Device device = devices.find(volume)
                .orElseThrow(() ->
                        Refusals.of(Status.NOT_FOUND, "Volume %s has no working device on this node.", handle.name()));
        if (volume.sizeBytes() < requiredBytes) {
            throw Refusals.of(
                    Status.UNAVAILABLE,
                    "This node has not learnt that volume %s has %d bytes. See: kubectl describe kvol %s",
                    handle.name(),
                    requiredBytes,
                    handle.name());
        }
        try {
            growth.grow(volume, device);
        } catch (Ext4Growth.NeedsRemountException refusal) {
            throw Status.FAILED_PRECONDITION
                    .withDescription(refusal.getMessage())
                    .asException();
        }
        return device.sizeBytes();
    }

    /// The volume's device, if that is what the path shows.
    Optional<Device> deviceAt(VolumeHandle handle, Path path) throws IOException {
        return shownAt(path, devices.find(handle));
    }

    private ServedVolume attached(VolumeHandle handle) throws IOException, StatusException {
        return devices.awaitVolume(handle, attachPatience)
                .orElseThrow(() -> Refusals.of(
                        Status.NOT_FOUND,
                        "Volume %s%s is not attached to this node. See: kubectl describe kvol %s",
                        handle.name(),
                        handle.id() == null ? "" : " with ID " + handle.id(),
                        handle.name()));
    }

    private Device openRaw(ServedVolume volume) throws IOException {
        if (devices.find(volume).isEmpty()) {
            Formatter.undoUnfinished(volume);
        }
        return devices.open(volume);
    }

    private void mount(VolumeHandle handle, ServedVolume volume, Path staging, Access.Mounted access)
            throws IOException, StatusException {
        if (shownAt(staging, devices.find(volume)).isPresent() && !hasFailed(volume, staging)) {
            String type = Mount.at(staging).orElseThrow().type();
            if (!type.equals(access.fileSystem().type)) {
                throw Refusals.of(Status.ALREADY_EXISTS, "Volume %s is staged already, with %s.", handle.name(), type);
            }
            return;
        }
        refuseForeign(staging);
        // A device that is in use elsewhere must be neither formatted under its user nor failed.
        if (isMountedElsewhere(devices.find(volume), staging)) {
            throw Refusals.of(
                    Status.FAILED_PRECONDITION,
                    "Volume %s is mounted at another path of this node. Use one PersistentVolume for it.",
                    handle.name());
        }
        unstage(handle, staging);
        if (!access.readOnly()) {
            formatter.formatIfBlank(volume, access.fileSystem());
        } else if (Formatter.isBlank(volume)) {
            throw Refusals.of(
                    Status.FAILED_PRECONDITION,
                    "Volume %s is empty and read-only. Mount it writable once, to format it.",
                    handle.name());
        }
        Files.createDirectories(staging);
        Device device = devices.open(volume);
        try {
            devices.unlessStalled(device, () -> {
                access.fileSystem().mount(device, staging, access.options(), access.readOnly());
                // A filesystem that was restored into a larger volume gets no call from the kubelet to grow.
                growth.attempt(volume, device);
            });
        } catch (IOException failure) {
            devices.remove(device);
            throw failure;
        }
    }

    private Device staged(VolumeHandle handle, ServedVolume volume, Path staging, Access.Mounted access)
            throws IOException, StatusException {
        // The kubelet does not know that a device has failed, and will not stage it again.
        if (hasFailed(volume, staging)) {
            mount(handle, volume, staging, access);
        }
        return shownAt(staging, devices.find(volume))
                .orElseThrow(() -> Refusals.of(
                        Status.FAILED_PRECONDITION,
                        "Volume %s is not mounted at %s, so the pod would write somewhere else. Delete the pod to have it staged again.",
                        handle.name(),
                        staging));
    }

    /// Whether what is staged is of no more use, and can be replaced without taking anything from a pod.
    private boolean hasFailed(ServedVolume volume, Path staging) throws IOException {
        Optional<Mount> mount = Mount.at(staging).filter(Mount::mayBeOurs);
        Optional<Device> device = devices.find(volume);
        return mount.isPresent()
                && (device.isEmpty()
                        || (mount.get().shows(device.get())
                                && Mount.count(device.get()) == 1
                                && mount.get().hasGivenUp()));
    }

    /// Such a device belongs to another PersistentVolume for the same volume.
    private static boolean isMountedElsewhere(Optional<Device> device, Path staging) throws IOException {
        return device.isPresent() && shownAt(staging, device).isEmpty() && Mount.count(device.get()) > 0;
    }

    private static Optional<Device> shownAt(Path path, Optional<Device> device) throws IOException {
        Optional<Mount> mount = Mount.at(path);
        return mount.isPresent() && device.isPresent() && mount.get().shows(device.get()) ? device : Optional.empty();
    }

    private static void refuseForeign(Path path) throws IOException, StatusException {
        Optional<Mount> mount = Mount.at(path);
        if (mount.isPresent() && !mount.get().mayBeOurs()) {
            throw Refusals.of(
                    Status.FAILED_PRECONDITION,
                    "%s is mounted at %s, and is no device of Keelson's. Unmount it.",
                    mount.get().source(),
                    path);
        }
    }

    private static void unmount(Path path) throws IOException {
        while (Mount.at(path).filter(Mount::mayBeOurs).isPresent()) {
            MountCalls.unmount(path);
        }
    }
}
