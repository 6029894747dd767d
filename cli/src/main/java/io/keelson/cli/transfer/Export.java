package io.keelson.cli.transfer;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Progress;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.VerbException;
import io.keelson.crds.Transfer;
import io.keelson.kube.objects.Sizes;
import io.keelson.transfer.Frame;
import io.keelson.transfer.ImageTarget;
import io.keelson.transfer.UncommittedTail;
import java.io.IOException;
import java.nio.file.FileSystemException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        header = "Write a volume, a snapshot or a retired replica to a raw image.",
        description =
                "A volume in use is read as it was at one moment. A file is sparse, and gets its name only when it is whole.",
        footer = {
            "  kubectl keelson export data disk.img",
            "  kubectl keelson export pvc/data -n shop - | zstd > disk.img.zst",
            "  kubectl keelson export ksnap/data-monday disk.img",
            "  kubectl keelson export krep/data-x7k2 disk.img --include-uncommitted"
        })
public final class Export extends Verb {
    @Parameters(
            index = "0",
            paramLabel = "VOLUME",
            description = "A volume, pvc/NAME, ksnap/NAME for a snapshot, or krep/NAME for a retired replica.")
    String name = "";

    @Parameters(index = "1", paramLabel = "FILE", description = "A new file, a block device, or - for standard output.")
    String file = "";

    @Option(names = "--overwrite", description = "Replace FILE if it exists.")
    boolean overwrite;

    @Option(
            names = "--include-uncommitted",
            description = "Include a retired replica's last writes, which it does not know to be committed.")
    boolean includeUncommitted;

    @Mixin
    Route route = new Route();

    /// @param uncommitted present for a retired replica
    public record Exported(
            String volume,
            String file,
            long sizeBytes,
            long dataBytes,
            @Nullable UncommittedTail uncommitted) {}

    @Override
    protected Exit run() throws InterruptedException {
        boolean piped = ImageTarget.isStandardOutput(file);
        if (piped && terminal().outputIsTerminal()) {
            throw Exit.USAGE.because("Standard output is a terminal. Pipe the image on, or name a file.");
        }
        var dialer = new Dialer(route.via);
        ExportSource source = ExportSource.named(cluster(), name);
        Transfer.Grant grant = source.grant(dialer.fingerprint(), includeUncommitted);
        Frame.Opened image;
        try (Cleanup cleanup = new Cleanup(terminal());
                Progress progress = terminal().progress(grant.volume())) {
            ImageTarget target = ImageTarget.open(file, overwrite);
            cleanup.add(target);
            var lease = new TransferLease(cluster(), dialer, grant, cleanup);
            image = new Download(source, lease, new Retries(route.timeout, terminal()), target, progress).run();
        } catch (ImageTarget.RefusedException refusal) {
            throw new VerbException(Exit.REFUSED, String.valueOf(refusal.getMessage()), refusal);
        } catch (IOException failure) {
            String target = piped ? "to standard output" : file;
            Object cause = failure instanceof FileSystemException ? failure : failure.getMessage();
            throw new VerbException(
                    Exit.FAILED, "Cannot write %s: %s. The export is incomplete.".formatted(target, cause), failure);
        }
        UncommittedTail tail = grant.replica() == null ? null : image.tail();
        if (tail != null) {
            note(tail.describe(includeUncommitted));
        }
        if (!piped) {
            String text = "Exported %s to %s: %s, of which %s is data."
                    .formatted(name, file, Sizes.format(image.sizeBytes()), Sizes.format(image.dataBytes()));
            terminal()
                    .answer(new Exported(grant.volume(), file, image.sizeBytes(), image.dataBytes(), tail), () -> text);
        }
        return Exit.OK;
    }
}
