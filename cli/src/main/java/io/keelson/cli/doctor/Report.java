package io.keelson.cli.doctor;

import static java.util.Objects.requireNonNull;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Verb;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.zip.ZipOutputStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "report",
        header = "Write a support bundle, with no keys and no volume data.",
        description = {
            "A zip file with Keelson's resources, the claims and nodes that concern it, events, the logs of its pods,"
                    + " versions, and what doctor finds. It reads no Secret. What you may not read is listed and left out.",
            "It does hold names, addresses and paths."
        },
        footer = {
            "  kubectl keelson report",
            "  kubectl keelson report /tmp/keelson.zip",
            "  kubectl keelson report - > r.zip"
        })
public final class Report extends Verb {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "A new file, a directory, or - for standard output. Default: keelson-report-TIME.zip.")
    String destination = ".";

    /// @param omissions what could not be read, and why
    record Receipt(String file, int entries, List<String> omissions) {}

    @Override
    protected Exit run() throws IOException, InterruptedException {
        if (destination.equals("-")) {
            if (terminal().outputIsTerminal()) {
                throw Exit.USAGE.because("A zip file is of no use on a terminal. Redirect it, or name a file.");
            }
            write(System.out);
            if (System.out.checkError()) {
                throw Exit.FAILED.because("The report could not be written whole to standard output.");
            }
            return Exit.OK;
        }
        Path file = target();
        // Only its owner can read a temporary file, and an interrupted report never has the final name.
        Path draft = draftBeside(file);
        draft.toFile().deleteOnExit();
        Bundle bundle;
        try (OutputStream output = new BufferedOutputStream(Files.newOutputStream(draft))) {
            bundle = write(output);
        }
        Files.move(draft, file);
        var receipt = new Receipt(file.toString(), bundle.entries(), bundle.omissions());
        terminal().answer(receipt, () -> "Wrote %s, with %d files.".formatted(receipt.file(), receipt.entries()));
        return Exit.OK;
    }

    private Bundle write(OutputStream output) throws IOException, InterruptedException {
        var zip = new ZipOutputStream(output);
        var bundle = new Bundle(zip);
        new BundleCollector(cluster(), bundle)
                .gather(String.join(" ", spec().root().version()));
        zip.finish();
        output.flush();
        bundle.omissions().forEach(omission -> note("warning: left out " + omission));
        return bundle;
    }

    private Path target() {
        Path file = Path.of(destination);
        if (Files.isDirectory(file)) {
            String time = DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss").format(ZonedDateTime.now(ZoneOffset.UTC));
            file = file.resolve("keelson-report-" + time + ".zip").normalize();
        } else if (destination.toLowerCase(Locale.ROOT).matches(".*\\.(tar|tgz|gz|xz|zst|bz2)")) {
            throw Exit.USAGE.because("The report is a zip file. Give it a name that ends in .zip.");
        }
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            throw Exit.REFUSED.because(file + " exists, and was left as it is. Name another file.");
        }
        return file;
    }

    private static Path draftBeside(Path file) throws IOException {
        Path directory = requireNonNull(file.toAbsolutePath().getParent());
        if (!Files.isDirectory(directory) || !Files.isWritable(directory)) {
            throw Exit.USAGE.because(
                    "%s is no directory that you can write to. Name another file.".formatted(directory));
        }
        return Files.createTempFile(directory, ".keelson-report", ".part");
    }
}
