package io.keelson.agent.transfer;

import static io.keelson.transfer.ImageSegment.BLOCK_BYTES;

import io.keelson.agent.linux.Buffers;
import io.keelson.agent.linux.ReadOnlyDisk;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Position;
import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.host.Disk;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.offline.ClosedStore;
import io.keelson.transfer.ImageSegment;
import io.keelson.transfer.ImageTarget;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/// Turns a replica's directory into a raw image.
@Command(
        name = "keelson-agent image",
        sortOptions = false,
        usageHelpAutoWidth = true,
        description = "Turns one replica's directory into a raw image. It needs no cluster, and changes nothing there.",
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:The image is whole.",
            "1:There is no image.",
            "2:The arguments are wrong.",
            "3:With --allow-damage: the image is written, and is not whole."
        })
@SuppressWarnings("NullAway.Init") // picocli sets them.
public final class ImageCommand implements Callable<Integer> {
    public static final String WORD = "image";

    private static final int FAILED = 1;
    private static final int NOT_WHOLE = 3;
    private static final String SUPERBLOCK = "superblock.";

    @Parameters(index = "0", paramLabel = "DIR", description = "The replica's directory, in DATA_DIR/stores.")
    Path directory;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "FILE",
            description =
                    "A file, a block device, or - for standard output. Without it, the replica is only described.")
    @Nullable
    String file;

    @Option(names = "--snapshot", paramLabel = "NAME|NUMBER", description = "Convert this snapshot instead.")
    @Nullable
    String snapshot;

    @Option(
            names = "--include-uncommitted",
            description = "Include the last writes, which the replica does not know to be committed.")
    boolean includeUncommitted;

    @Option(names = "--allow-damage", description = "Write zeros for damaged blocks, and list them.")
    boolean allowDamage;

    @Option(names = "--overwrite", description = "Replace FILE if it exists.")
    boolean overwrite;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    @Spec
    CommandSpec spec;

    @Override
    public Integer call() {
        if (snapshot != null && includeUncommitted) {
            throw new ParameterException(spec.commandLine(), "A snapshot has no uncommitted tail. Give one option.");
        }
        try (ClosedStore store = open()) {
            return convert(store);
        } catch (Disk.LockRefusedException _) {
            say("An agent is using " + directory + ". Stop it, or use kubectl keelson export.");
        } catch (IOException failure) {
            say("No image was made: " + (failure instanceof FileSystemException ? failure : failure.getMessage()));
        }
        return FAILED;
    }

    private ClosedStore open() throws IOException {
        if (!Files.isDirectory(directory)) {
            throw new IOException(directory + " is no directory.");
        }
        var disk = new ReadOnlyDisk(directory.toRealPath());
        List<String> names = disk.list("");
        if (names.stream().noneMatch(name -> name.startsWith(SUPERBLOCK))) {
            List<String> stores = names.contains(DiskStores.STORES) ? disk.list(DiskStores.STORES) : List.of();
            throw new IOException("%s is no replica's directory. Give one in DATA_DIR/stores%s"
                    .formatted(directory, stores.isEmpty() ? "." : ": " + String.join(", ", stores)));
        }
        return ClosedStore.open(disk, ".", StoreSettings.defaults(), Buffers.POOL);
    }

    private int convert(ClosedStore store) throws IOException {
        Authority authority = StoreImage.authorityIn(store);
        StoreImage image = snapshot == null
                ? StoreImage.ofVolume(store, includeUncommitted)
                : StoreImage.ofSnapshot(store, find(store, authority.lineage()));
        describe(store, authority, image);
        if (image.doubt().isPresent() && !allowDamage) {
            throw new IOException(image.doubt().get() + ". Use another replica, or add --allow-damage.");
        }
        image.doubt().ifPresent(doubt -> say("Warning: " + doubt + "."));
        if (file == null) {
            return 0;
        }
        RoaringBitmap damaged = write(image, file);
        say("Wrote %d bytes to %s.".formatted(image.sizeBytes(), file));
        return damaged.isEmpty() && image.doubt().isEmpty() ? 0 : NOT_WHOLE;
    }

    private Snapshot find(ClosedStore store, Lineage lineage) throws IOException {
        List<Snapshot> held = store.snapshots();
        return held.stream()
                .filter(each -> nameOf(each, lineage).equals(snapshot))
                .findFirst()
                .or(() -> held.stream()
                        .filter(each -> Long.toString(each.number()).equals(snapshot))
                        .findFirst())
                .orElseThrow(() -> new IOException(
                        "the replica has no snapshot %s. Give only DIR to list those it has.".formatted(snapshot)));
    }

    private static String nameOf(Snapshot snapshot, Lineage lineage) {
        return lineage.numbered(snapshot.number())
                .filter(entry -> !entry.hidden())
                .map(Lineage.Snapshot::name)
                .orElse("(no name)");
    }

    private void describe(ClosedStore store, Authority authority, StoreImage image) {
        String replica = store.superblock().name().replica();
        Position position = image.position();
        say("Replica %s of volume %s: %d bytes, as of epoch %d and LSN %d."
                .formatted(replica, authority.volumeName(), image.sizeBytes(), position.epoch(), position.lsn()));
        if (!authority.voters().contains(replica)) {
            say("It was no voter in the end, so others may hold later writes.");
        }
        if (snapshot == null) {
            say(image.tail().describe(includeUncommitted));
            for (Snapshot each : store.snapshots()) {
                Instant taken = Instant.ofEpochMilli(each.takenMillis());
                say("Snapshot %d: %s, taken %s.".formatted(each.number(), nameOf(each, authority.lineage()), taken));
            }
        }
    }

    /// Returns the damaged blocks.
    private RoaringBitmap write(StoreImage image, String name) throws IOException {
        Path parent = Path.of(name).toAbsolutePath().resolveSibling("");
        if (!ImageTarget.isStandardOutput(name)
                && Files.isDirectory(parent)
                && parent.toRealPath().startsWith(directory.toRealPath())) {
            throw new IOException(name + " is inside the replica's directory. Give a place outside it.");
        }
        var damaged = new RoaringBitmap();
        try (ImageTarget target = ImageTarget.open(name, overwrite)) {
            target.begin(image.sizeBytes());
            for (long block = 0; block * BLOCK_BYTES < image.sizeBytes(); ) {
                block = copy(image.view(), block, target, damaged) / ImageSegment.BLOCKS * ImageSegment.BLOCKS;
            }
            for (int block : damaged) {
                say("Damaged, and written as zeros: %d bytes at byte %d."
                        .formatted(BLOCK_BYTES, Integer.toUnsignedLong(block) * BLOCK_BYTES));
            }
            target.finish(image.sizeBytes());
        }
        return damaged;
    }

    /// Returns the next block that may hold data.
    private long copy(BlockView view, long firstBlock, ImageTarget target, RoaringBitmap damaged) throws IOException {
        BlockView.Reading reading = view.read(firstBlock, firstBlock + ImageSegment.BLOCKS);
        try {
            damaged.or(reading.damaged());
            if (!damaged.isEmpty() && !allowDamage) {
                throw new IOException(
                        "the block at byte %d fails its checksum. Use another replica, or add --allow-damage to get the rest."
                                .formatted(Integer.toUnsignedLong(damaged.first()) * BLOCK_BYTES));
            }
            target.write(Segments.of(firstBlock, reading.range(), view.geometry()));
            return reading.range().nextBlock();
        } finally {
            reading.range().batch().data().release();
        }
    }

    /// Standard output may be the image, so it gets words only when there is none.
    private void say(String line) {
        PrintWriter out =
                file == null ? spec.commandLine().getOut() : spec.commandLine().getErr();
        out.println(line);
        out.flush();
    }
}
