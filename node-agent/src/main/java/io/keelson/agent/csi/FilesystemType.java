package io.keelson.agent.csi;

import io.grpc.StatusException;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.Programs;
import io.keelson.agent.linux.MountCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/// The filesystems that a volume can carry.
enum FilesystemType {
    /// By default it would go on writing after it has found damage.
    EXT4("ext4", "errors=remount-ro"),
    /// A copy of a volume has its source's UUID, and so has a failed device that something still holds open.
    XFS("xfs", "nouuid");

    private static final int NOTHING_FOUND = 2;
    private static final int WORST_REPAIRED = 2;
    private static final Pattern NO_FILESYSTEM_OPTION =
            Pattern.compile("(r?bind|move|remount|loop|offset|sizelimit|[Xx]-mount\\..*)(=.*)?");

    final String type;
    private final String ownOption;

    FilesystemType(String type, String ownOption) {
        this.type = type;
        this.ownOption = ownOption;
    }

    static FilesystemType named(String name) throws StatusException {
        return switch (name.strip().toLowerCase(Locale.ROOT)) {
            case "", "ext4" -> EXT4;
            case "xfs" -> XFS;
            default ->
                throw Refusals.invalid(
                        "Keelson has no filesystem '%s'. Set csi.storage.k8s.io/fstype to ext4 or xfs.", name);
        };
    }

    /// The last of two options wins, so `nodiscard` undoes the default.
    String options(List<String> asked, boolean readOnly) throws StatusException {
        var all = new ArrayList<>(List.of(ownOption, "discard"));
        for (String entry : asked) {
            for (String option : entry.split(",", -1)) {
                if (NO_FILESYSTEM_OPTION.matcher(option.strip()).matches()) {
                    throw Refusals.invalid("'%s' is no option of a filesystem. Remove it from mountOptions.", option);
                }
                all.add(option.strip());
            }
        }
        if (readOnly) {
            all.add("ro");
        }
        all.removeIf(String::isEmpty);
        return String.join(",", all);
    }

    void mount(Device device, Path target, String options, boolean readOnly) throws IOException {
        expectOn(device);
        String path = device.path().toString();
        if (this == EXT4 && !readOnly) {
            boolean grow = Ext4Growth.dueBeforeMount(device);
            Programs.Result check = Programs.attempt("e2fsck", grow ? "-fp" : "-p", path);
            if (check.status() > WORST_REPAIRED) {
                throw check.failure();
            }
            if (grow) {
                // It must have had a full check since it was last mounted.
                Programs.run("resize2fs", path);
            }
        }
        Programs.run("mount", "-t", type, "-o", options, path, target.toString());
    }

    /// The tools get the device and no path, which could show the node's own filesystem after an unmount. Any other
    /// type was mounted by the user of a raw device, and is that user's to grow.
    static void growMounted(String type, Device device) throws IOException {
        if (type.equals(EXT4.type)) {
            Ext4Growth.whileMounted(device);
        } else if (type.equals(XFS.type)) {
            Programs.run("xfs_growfs", "-d", device.path().toString());
        }
    }

    /// Whether the filesystem has given up after an error. On rare occasions that waits for the device.
    ///
    /// @param mount a writable mount of it, if it has any
    static boolean hasGivenUp(Mount mount) throws IOException {
        List<String> options = mount.filesystemOptions();
        return (!mount.readOnly() && (options.contains("ro") || options.contains("emergency_ro")))
                || (mount.type().equals(EXT4.type) && hasExt4GivenUp(mount))
                || refusesStat(Path.of(mount.target()));
    }

    /// XFS does once it has shut down. That the path is gone only means that it was unmounted.
    private static boolean refusesStat(Path root) {
        return !Files.isDirectory(root) && !Files.notExists(root);
    }

    /// On Linux 6.1 to 6.14, the mount table may not show that. Trying a change would wait while the volume does, so
    /// it is done only once there has been an error.
    private static boolean hasExt4GivenUp(Mount mount) throws IOException {
        Path root = Path.of(mount.target());
        return MountCalls.refusesReads(root)
                || (!mount.readOnly() && hasSeenErrors(mount) && MountCalls.refusesChanges(root));
    }

    private static boolean hasSeenErrors(Mount ext4) throws IOException {
        Path name = Path.of(ext4.source()).getFileName();
        Path count = Path.of("/sys/fs/ext4").resolve(name).resolve("errors_count");
        return !Files.readString(count).strip().equals("0");
    }

    private void expectOn(Device device) throws IOException {
        Programs.Result probe = Programs.attempt(
                "blkid", "-p", "-s", "TYPE", "-o", "value", device.path().toString());
        if (probe.status() != 0 && probe.status() != NOTHING_FOUND) {
            throw probe.failure();
        }
        if (!probe.output().equals(type)) {
            String found = probe.output().isEmpty() ? "no filesystem" : probe.output();
            throw new IOException(
                    "Volume %s holds data, and a probe for %s found %s. It was not formatted. Name the filesystem that it has, or inspect it with volumeMode: Block."
                            .formatted(device.name().volumeName(), type, found));
        }
    }
}
