package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Load;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Stopwatch;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.PluginFolder;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/// Import and export of a real ext4 image, each from the start of the command to its end, beside nbdcopy on a volume
/// that is attached already. Both end with a synced file or volume.
record TransferSection(Workspace workspace, BenchCluster keelson, Settings settings, Report report) {
    private static final int FILE_BYTES = 8 << 20;
    private static final long SPARSE_BYTES = 1L << 40;
    private static final int SPARSE_PIECES = 256;

    private record Round(double importing, double nbdWriting, double exporting, double nbdReading) {}

    void measure() {
        long dataBytes = (long) (settings.transferGibibytes * (1L << 30));
        workspace.requireFree(5 * dataBytes + dataBytes / 2, "transfer");
        Path image = ext4(dataBytes);
        Volume sample = keelson.localVolume(Fio.MEBIBYTE);
        new PluginFolder(keelson.cluster().home()).train(List.of(sample.name())); // As the packaged plugin is.
        sample.delete();
        round(image); // The agents compile their paths.
        var rounds = new ArrayList<Round>();
        for (int repeat = 0; repeat < settings.repeats; repeat++) {
            rounds.add(round(image));
        }
        double mebibytes = (double) dataBytes / Fio.MEBIBYTE;
        add(
                "import",
                rounds.stream().map(round -> mebibytes / round.importing).toList(),
                rounds.stream().map(round -> mebibytes / round.nbdWriting).toList());
        add(
                "export",
                rounds.stream().map(round -> mebibytes / round.exporting).toList(),
                rounds.stream().map(round -> mebibytes / round.nbdReading).toList());
        Folders.delete(image);
        sparse();
    }

    private Round round(Path image) {
        LocalCluster cluster = keelson.cluster();
        Path out = workspace.scratch().resolve("out.img");
        var imported = new Volume(cluster.api(), "imported");
        double importing = seconds(() -> cluster.kubectl("keelson", "import", image, imported.name()));
        double exporting = seconds(() -> cluster.kubectl("keelson", "export", imported.name(), out));
        imported.delete();
        compareAndDelete(image, out);

        Volume copied = keelson.localVolume(image.toFile().length());
        String uri = copied.uri();
        double nbdWriting = seconds(Command.of("nbdcopy", "--flush", "--destination-is-zero", image, uri)::run);
        double nbdReading = seconds(Command.of("nbdcopy", "--flush", uri, out)::run);
        copied.delete();
        compareAndDelete(image, out);
        return new Round(importing, nbdWriting, exporting, nbdReading);
    }

    private void sparse() {
        Path image = workspace.scratch().resolve("sparse.img");
        Path out = workspace.scratch().resolve("out.img");
        Folders.unchecked(() -> {
            try (var file = new RandomAccessFile(image.toFile(), "rw")) {
                for (int piece = 1; piece <= SPARSE_PIECES; piece++) {
                    file.seek(SPARSE_BYTES / SPARSE_PIECES * piece - Fio.MEBIBYTE);
                    file.getChannel().write(Load.randomData(Fio.MEBIBYTE));
                }
                return image;
            }
        });
        LocalCluster cluster = keelson.cluster();
        String what = "a sparse 1 TiB with 256 MiB of data: %s (s)";
        report.addUnder(
                what.formatted("import"),
                List.of(seconds(() -> cluster.kubectl("keelson", "import", image, "sparse"))),
                "",
                10);
        report.addUnder(
                what.formatted("export"),
                List.of(seconds(() -> cluster.kubectl("keelson", "export", "sparse", out))),
                "",
                10);
        new Volume(cluster.api(), "sparse").delete();
        compareAndDelete(image, out);
    }

    private Path ext4(long dataBytes) {
        Path tree = Folders.create(workspace.scratch().resolve("tree"));
        var random = new SplittableRandom(0);
        var content = new byte[FILE_BYTES];
        for (long index = 0; index < dataBytes / FILE_BYTES; index++) {
            random.nextBytes(content);
            Path file = tree.resolve("file-" + index);
            Folders.unchecked(() -> Files.write(file, content));
        }
        Path image = workspace.scratch().resolve("ext4.img");
        Command.of("mkfs.ext4", "-q", "-b", 4096, "-d", tree, image, (dataBytes / Fio.MEBIBYTE * 5 / 4 + 64) + "M")
                .run();
        Folders.delete(tree);
        return image;
    }

    private double seconds(Runnable work) {
        workspace.sync();
        return Stopwatch.seconds(work);
    }

    private static void compareAndDelete(Path image, Path out) {
        if (out.toFile().length() != image.toFile().length()) {
            throw new Failure("The copy has another size than the image.");
        }
        Command.of("qemu-img", "compare", "-f", "raw", "-F", "raw", image, out).run();
        Folders.delete(out);
    }

    private void add(String verb, List<Double> rates, List<Double> nbdRates) {
        report.add(
                verb + " of an ext4 image (MiB/s)",
                Report.summary(rates),
                "nbdcopy: " + Report.summary(nbdRates),
                "half of nbdcopy",
                Report.median(rates) >= Report.median(nbdRates) / 2);
    }
}
