package io.keelson.devtools.system;

import java.nio.file.Files;
import java.nio.file.Path;

/// A real filesystem in a sparse file, mounted on a directory through a loop device. It needs root.
public final class SmallDisk implements AutoCloseable {
    private static final String FILLER = "filler";

    private final Path directory;
    private final Path image;

    /// @param type `ext4`, or `xfs` for 300 MiB or more
    public SmallDisk(Path directory, String type, int mebibytes) {
        this.directory = Folders.create(directory);
        this.image = directory.resolveSibling(directory.getFileName() + ".image");
        Folders.delete(image);
        Command.of("truncate", "--size=" + mebibytes + "M", image).run();
        Command format = Command.of("mkfs." + type, "-q");
        (type.equals("ext4") ? format.with("-b", 4096, "-m", 0, "-e", "remount-ro") : format)
                .with(image)
                .run();
        mount();
    }

    public static boolean canMount() {
        return Files.exists(Path.of("/dev/loop-control"))
                && Folders.unchecked(() -> Files.getAttribute(Path.of("/proc/self"), "unix:uid"))
                        .equals(0);
    }

    public void mount() {
        Command.of("mount", "-o", "loop", image, directory).run();
    }

    /// Takes the filesystem from its directory at once, even while it is in use.
    public void unmount() {
        onOwnMount("umount", "--lazy").run();
    }

    /// Whether the filesystem is mounted or held open anywhere.
    public boolean isInUse() {
        return !Command.of("losetup", "--associated", image).run().isBlank();
    }

    public long freeBytes() {
        return directory.toFile().getUsableSpace();
    }

    /// Takes every free byte, as another program might.
    public void fill() {
        requireMounted();
        Path filler = directory.resolve(FILLER);
        Command.of("fallocate", "--length", Math.max(1, freeBytes() - (1 << 20)), filler)
                .attempt();
        Command.of("dd", "if=/dev/zero", "of=" + filler, "bs=4k", "oflag=append", "conv=notrunc")
                .attempt();
    }

    public void deleteFiller() {
        Folders.delete(directory.resolve(FILLER));
    }

    /// Makes every write hang until [#thaw].
    public void freeze() {
        onOwnMount("fsfreeze", "--freeze").run();
    }

    public void thaw() {
        onOwnMount("fsfreeze", "--unfreeze").attempt();
    }

    /// Makes ext4 give up, as after an error of its device: it takes no more writes until it is mounted anew.
    public void abort() {
        onOwnMount("mount", "-o", "remount,abort").run();
    }

    @Override
    public void close() {
        if (isMounted()) {
            thaw();
            unmount();
        }
        Folders.delete(image);
    }

    private Command onOwnMount(Object... words) {
        requireMounted();
        return Command.of(words).with(directory);
    }

    private void requireMounted() {
        if (!isMounted()) {
            throw new Failure(image + " is not mounted on " + directory + ".");
        }
    }

    private boolean isMounted() {
        String source = Command.of("findmnt", "--noheadings", "--output", "SOURCE", "--mountpoint", directory)
                .attempt()
                .output()
                .strip();
        return source.matches("/dev/loop[0-9]+")
                && Files.exists(image)
                && Command.of("losetup", "--associated", image).run().contains(source + ":");
    }
}
