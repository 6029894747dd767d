package io.keelson.agent;

import io.keelson.agent.cluster.NodeDescription;
import io.keelson.agent.device.DeviceDriver;
import io.keelson.agent.disks.Reserve;
import io.keelson.agent.linux.IoFlusher;
import io.keelson.agent.transfer.ImageCommand;
import io.keelson.agent.transport.SilenceLimit;
import io.keelson.authority.Durations;
import io.keelson.telemetry.AddressFlag;
import io.keelson.telemetry.LogFlags;
import io.keelson.telemetry.Logs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// The agent's command line.
@Command(
        name = "keelson-agent",
        sortOptions = false,
        usageHelpAutoWidth = true,
        footer = "%nkeelson-agent image DIR FILE turns a replica's directory into a raw image, with no cluster.",
        description =
                "Stores, replicates and serves Keelson volumes on one node. It finds the API server through KUBECONFIG or its service account.")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
public final class Agent implements Callable<Integer> {
    private static final String KUBELET_FLAG = "--kubelet-dir";

    @Option(names = "--node", required = true, paramLabel = "NAME", description = "The name of this node.")
    String node;

    @Option(
            names = "--data-dir",
            required = true,
            paramLabel = "DIR",
            description = "A directory for stores; repeat it for each disk. The first also holds the agent's key.")
    List<Path> dataDirectories = new ArrayList<>();

    @Option(
            names = "--disk-tags",
            paramLabel = "DIR=TAG,TAG",
            description = "Tags of one data directory, for the diskSelector of a volume; repeat it for each.")
    List<DiskTags> diskTags = new ArrayList<>();

    @Option(
            names = "--reserve",
            paramLabel = "SIZE|SHARE|auto",
            description =
                    "What stays free on each disk's filesystem, such as 10Gi or 20%%. Default: 16%%; at most 4Gi unless the kubelet uses it too.")
    Reserve reserve = new Reserve.Automatic();

    @Option(names = "--socket-dir", required = true, paramLabel = "DIR", description = "Where the NBD sockets go.")
    Path socketDirectory;

    @Option(
            names = "--listen",
            required = true,
            paramLabel = "HOST:PORT",
            description =
                    "Where peers connect. Port 0 picks a free one, and the same one again after a restart if it can.")
    InetSocketAddress listen;

    @Option(
            names = "--advertise",
            paramLabel = "HOST",
            description = "The address that peers use, if not that of --listen.")
    @Nullable
    InetAddress advertise;

    @Option(names = "--zone", paramLabel = "ZONE", description = "The failure domain of this node.")
    @Nullable
    String zone;

    @Option(names = "--metrics-address", paramLabel = "HOST:PORT", description = "Serve /metrics and /healthz here.")
    @Nullable
    InetSocketAddress metricsAddress;

    @Option(
            names = KUBELET_FLAG,
            paramLabel = "DIR",
            description = "Make block devices for the mounter of the kubelet that has this --root-dir. Needs root.")
    @Nullable
    Path kubeletDirectory;

    @Option(
            names = "--device-driver",
            paramLabel = "DRIVER",
            description = "How volumes become block devices: nbd, fuse, or auto (the default).")
    DeviceDriver.Choice deviceDriver = DeviceDriver.Choice.AUTO;

    @Option(
            names = "--device-timeout-seconds",
            paramLabel = "SECONDS",
            description = "How long a device holds I/O while no agent runs. Default: ${DEFAULT-VALUE}.")
    int deviceTimeoutSeconds = DeviceDriver.DEFAULT_TIMEOUT_SECONDS;

    @Option(
            names = "--scrub-interval",
            paramLabel = "DURATION",
            description = "How often each volume is scrubbed, or off. Default: 7d.")
    Duration scrubInterval = Duration.ofDays(7);

    @Option(
            names = "--silence-floor",
            paramLabel = "DURATION",
            description = "How long a peer on a calm link may be silent before it counts as lost. Default: 600ms.")
    Duration silenceFloor = SilenceLimit.DEFAULT_FLOOR;

    @Mixin
    LogFlags logFlags = new LogFlags();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) throws IOException {
        Logs.install();
        // Before the flags are read, since all until then is done twice.
        if (Arrays.stream(arguments).anyMatch(argument -> argument.startsWith(KUBELET_FLAG))) {
            IoFlusher.declare();
        }
        if (arguments.length > 0 && arguments[0].equals(ImageCommand.WORD)) {
            System.exit(new CommandLine(new ImageCommand())
                    .setExpandAtFiles(false)
                    .execute(Arrays.copyOfRange(arguments, 1, arguments.length)));
        }
        System.exit(new CommandLine(new Agent())
                .registerConverter(InetSocketAddress.class, new AddressFlag())
                .registerConverter(DiskTags.class, DiskTags::parse)
                .registerConverter(Reserve.class, Reserve::parse)
                .registerConverter(Duration.class, Agent::parseInterval)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws InterruptedException {
        try {
            check();
            Logs.onNode(node);
            Runtime.getRuntime().addShutdownHook(new Thread(new RunningAgent(this)::close, "shutdown"));
        } catch (IOException failure) {
            // A filesystem's exception has only the path as its message, and the cause as its name.
            Object cause = failure instanceof FileSystemException ? failure : failure.getMessage();
            System.err.println(failure instanceof StartupException ? cause : "Cannot start: " + cause);
            return 1;
        }
        Thread.currentThread().join();
        return 0;
    }

    void check() throws StartupException {
        if (!NodeDescription.validName(node)) {
            throw new StartupException(
                    "--node '%s' is no Kubernetes name. Use at most 253 lower-case letters, digits, '-' and '.'."
                            .formatted(node));
        }
        if (deviceTimeoutSeconds < 1) {
            throw new StartupException(
                    "--device-timeout-seconds must be at least 1, or each restart of the agent is an I/O error.");
        }
        if (silenceFloor.compareTo(SilenceLimit.LOWEST_FLOOR) < 0 || silenceFloor.compareTo(SilenceLimit.CEILING) > 0) {
            throw new StartupException(
                    "--silence-floor must be from 500ms, which is two heartbeats, to 10s. Leave it out for 600ms.");
        }
        if (tagsByDirectory().size() < dataDirectories.size()) {
            throw new StartupException("A --data-dir is given twice. Give each only once.");
        }
        for (DiskTags tagged : diskTags) {
            if (dataDirectories.stream().noneMatch(tagged::isFor)) {
                throw new StartupException("--disk-tags names %s, which is no --data-dir. Write both the same way."
                        .formatted(tagged.directory()));
            }
        }
        if (advertised().isAnyLocalAddress()) {
            throw new StartupException("Peers cannot connect to %s. Give this node's own address with --advertise."
                    .formatted(advertised().getHostAddress()));
        }
    }

    SequencedMap<Path, List<String>> tagsByDirectory() {
        var tags = new LinkedHashMap<Path, List<String>>();
        dataDirectories.forEach(directory -> tags.put(directory.toAbsolutePath().normalize(), tagsOf(directory)));
        return tags;
    }

    List<String> tagsOf(Path dataDirectory) {
        return diskTags.stream()
                .filter(tagged -> tagged.isFor(dataDirectory))
                .flatMap(tagged -> tagged.tags().stream())
                .distinct()
                .toList();
    }

    InetAddress advertised() {
        return advertise != null ? advertise : listen.getAddress();
    }

    static Duration parseInterval(String text) {
        String word = text.strip().toLowerCase(Locale.ROOT);
        // YAML reads a bare `off` as false.
        if (word.matches("off|false|0")) {
            return Duration.ZERO;
        }
        return Durations.parse(word)
                .orElseThrow(() -> new CommandLine.TypeConversionException(
                        "'" + text + "' is not a duration, such as 12h or 7d, or off"));
    }

    /// The value of one `--disk-tags` flag.
    record DiskTags(Path directory, List<String> tags) {
        private static final Pattern FORM =
                Pattern.compile("(.+)=(%1$s(?: *, *%1$s)*)".formatted(NodeDescription.DISK_TAG));

        static DiskTags parse(String text) {
            Matcher parts = FORM.matcher(text);
            if (!parts.matches()) {
                throw new CommandLine.TypeConversionException(
                        "'" + text
                                + "' is not DIR=TAG,TAG, such as /mnt/disk=ssd,fast. A tag has letters, digits, '-', '_' and '.'");
            }
            return new DiskTags(Path.of(parts.group(1)), List.of(parts.group(2).split(" *, *")));
        }

        boolean isFor(Path dataDirectory) {
            Path own = directory.toAbsolutePath().normalize();
            return own.equals(dataDirectory.toAbsolutePath().normalize());
        }
    }
}
