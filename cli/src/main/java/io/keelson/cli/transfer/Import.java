package io.keelson.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Authority;
import io.keelson.authority.ByteSize;
import io.keelson.authority.PlacementRules;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Progress;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Verb;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.objects.ClassParameters;
import io.keelson.kube.objects.Sizes;
import io.keelson.transfer.ImageSegment;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
        name = "import",
        header = "Make a new volume from a raw image.",
        description =
                "Blocks of zeros take no space. The volume is not served until it holds the whole image, and no volume is ever overwritten. After an interruption, run it again.",
        footer = {
            "  kubectl keelson import disk.img data",
            "  kubectl keelson import disk.img data --claim data -n shop --size 20Gi",
            "  xz -dc disk.img.xz | kubectl keelson import - data"
        })
public final class Import extends Verb {
    private static final String CLAIM_PREFIX = "pvc/";

    @Parameters(index = "0", paramLabel = "FILE", description = "A file, a block device, or - for standard input.")
    String file = "";

    @Parameters(
            index = "1",
            paramLabel = "VOLUME",
            description = "The name of the new volume; or pvc/NAME, for a new claim and a volume named for it.")
    String volume = "";

    @Option(
            names = "--replicas",
            paramLabel = "N",
            description = "From 1 to 7. Default: 3, or that of the claim's class.")
    @Nullable
    Integer replicas;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = SizeText.class,
            description = "The volume's size, such as 20Gi. Default: the image's.")
    @Nullable
    Long size;

    @Option(names = "--claim", paramLabel = "NAME", description = "Also make this claim, bound to the volume.")
    @Nullable
    String claim;

    @Option(names = "--storage-class", paramLabel = "NAME", description = "The claim's class. Default: Keelson's.")
    @Nullable
    String storageClass;

    @Option(names = "--block", description = "Make a claim of a raw device, even if the image has ext4 or XFS.")
    boolean block;

    @Mixin
    InputChecks checks = new InputChecks();

    @Mixin
    Route route = new Route();

    /// @param dataBytes all but the blocks of zeros; absent if an earlier run sent them
    public record Imported(
            String volume,
            long sizeBytes,
            long imageBytes,
            @Nullable Long dataBytes,
            @Nullable String claim) {}

    @Override
    protected Exit run() throws IOException, InterruptedException {
        String name = volumeName();
        var dialer = new Dialer(route.via);
        try (ImageSource source = ImageSource.open(file, limitBytes())) {
            checks.before(source, file, volume, terminal());
            long length = source.length().orElse(0);
            if (length > limitBytes()) {
                throw Exit.REFUSED.because(
                        "The image has %d bytes, and the volume may have only %s. Raise or drop --size; the limit is 16Ti."
                                .formatted(length, Sizes.format(limitBytes())));
            }
            Optional<NewClaim> newClaim = Optional.ofNullable(claim)
                    .map(wanted -> NewClaim.of(cluster(), wanted, name, storageClass, block, source));

            Volume existing = cluster().find(Volume.class, name).orElse(null);
            if (existing != null && newClaim.isPresent() && newClaim.get().isLastStepFor(existing)) {
                note("An earlier run imported this file, and stopped before it made the claim.");
                return finish(existing.authority().orElseThrow(), newClaim, length, null);
            }
            newClaim.ifPresent(wanted -> wanted.dryRun(firstSize(source)));
            if (existing != null) {
                NewVolume.deleteLeftover(cluster(), existing, new Retries(route.timeout, terminal()), terminal());
            }
            Upload.Result uploaded = upload(source, name, newClaim, dialer);
            return finish(uploaded.filled(), newClaim, source.position(), uploaded.dataBytes());
        }
    }

    /// The Transfer comes first, so that the volume never looks abandoned.
    private Upload.Result upload(ImageSource source, String name, Optional<NewClaim> newClaim, Dialer dialer)
            throws IOException, InterruptedException {
        var grant = new Transfer.Grant(dialer.fingerprint(), Transfer.Direction.Import, name, null, null, null, false);
        Map<String, String> annotations = newClaim.map(NewClaim::annotations).orElse(Map.of());
        try (Cleanup cleanup = new Cleanup(terminal());
                Progress progress = terminal().progress(name)) {
            var lease = new TransferLease(cluster(), dialer, grant, cleanup);
            var created = new NewVolume(cluster(), name, spec(source, newClaim, lease), annotations);
            cleanup.add(created::deleteUnlessWhole);
            var retries = new Retries(route.timeout, terminal());
            return new Upload(source, created, lease, retries, progress).run(() -> {
                if (source.length().isEmpty()) {
                    cleanup.requireNoSignal();
                }
                checks.after(source);
            });
        }
    }

    private String volumeName() {
        if (file.equals("-") && terminal().inputIsTerminal()) {
            throw Exit.USAGE.because("Standard input is a terminal. Pipe an image in, or name a file.");
        }
        if (replicas != null && (replicas < 1 || replicas > ClassParameters.MOST_REPLICAS)) {
            throw Exit.USAGE.because("A volume has from 1 to %d replicas.".formatted(ClassParameters.MOST_REPLICAS));
        }
        if (claim == null && volume.regionMatches(true, 0, CLAIM_PREFIX, 0, CLAIM_PREFIX.length())) {
            claim = volume.substring(CLAIM_PREFIX.length());
            // The same each time, so that a second run finds what the first has left.
            return "import-" + UUID.nameUUIDFromBytes((cluster().namespace() + "/" + claim).getBytes(UTF_8));
        }
        if (claim == null && (block || storageClass != null)) {
            throw Exit.USAGE.because("--block and --storage-class describe a claim. Add --claim NAME.");
        }
        if (!Resources.isVolumeName(volume)) {
            throw Exit.USAGE.because(
                    "\"%s\" cannot be a volume's name. Use at most 63 lower-case letters, digits, '-' and '.'."
                            .formatted(volume));
        }
        return volume;
    }

    private long limitBytes() {
        return size == null
                ? ImageSegment.LARGEST_IMAGE_BYTES
                : Math.ceilDiv(size, ImageSegment.BLOCK_BYTES) * ImageSegment.BLOCK_BYTES;
    }

    /// The volume of a pipe grows as it is read.
    private long firstSize(ImageSource source) {
        return size != null ? size : source.length().orElse(source.head().remaining());
    }

    private VolumeSpec spec(ImageSource source, Optional<NewClaim> newClaim, TransferLease lease) {
        ClassParameters parameters = newClaim.map(NewClaim::parameters).orElse(ClassParameters.DEFAULTS);
        return new VolumeSpec(
                Sizes.exact(firstSize(source)),
                requireNonNullElse(replicas, parameters.replicas()),
                replicas == null ? parameters.minReplicas() : null,
                new PlacementRules(parameters.nodeSelector(), parameters.diskSelector(), null),
                null,
                null,
                null,
                new VolumeSpec.Source(null, null, lease.name()),
                null);
    }

    private Exit finish(Authority filled, Optional<NewClaim> newClaim, long imageBytes, @Nullable Long dataBytes) {
        long sizeBytes = filled.spec().sizeBytes();
        if (size == null && sizeBytes != imageBytes) {
            note(
                    "The image has %d bytes, which is no multiple of 4096. The volume, and so an export, has %d more, which are zeros."
                            .formatted(imageBytes, sizeBytes - imageBytes));
        }
        newClaim.ifPresent(wanted -> wanted.create(filled));
        String key = newClaim.map(NewClaim::key).orElse(null);
        var result = new Imported(filled.volumeName(), sizeBytes, imageBytes, dataBytes, key);
        String data = dataBytes == null ? "" : ", of which " + Sizes.format(dataBytes) + " is data";
        String claimed = newClaim.map(wanted -> " " + wanted.describe()).orElse("");
        String text = "Imported volume %s: %s%s.%s".formatted(result.volume, Sizes.format(sizeBytes), data, claimed);
        terminal().answer(result, () -> text);
        return Exit.OK;
    }

    /// A [ByteSize] that a volume can have.
    static final class SizeText implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            BigDecimal bytes = ByteSize.parse(text)
                    .orElseThrow(() -> new TypeConversionException(
                            "\"" + text + "\" is no size. Write it as 500M, 10Gi or 1.5Ti."));
            if (bytes.signum() == 0 || bytes.compareTo(BigDecimal.valueOf(ImageSegment.LARGEST_IMAGE_BYTES)) > 0) {
                throw new TypeConversionException("A volume has from 1 byte to 16Ti, and not " + text + ".");
            }
            return bytes.setScale(0, RoundingMode.CEILING).longValueExact();
        }
    }
}
