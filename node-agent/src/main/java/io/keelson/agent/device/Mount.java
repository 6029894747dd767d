package io.keelson.agent.device;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// A line of the kernel's mount table. Reading that never waits on a filesystem, as `stat` can.
///
/// @param deviceNumber `MAJOR:MINOR` of the filesystem
/// @param root the part of that filesystem that is mounted
public record Mount(
        String deviceNumber,
        String root,
        String target,
        boolean readOnly,
        String type,
        String source,
        List<String> filesystemOptions) {
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-7]{3})");

    /// The topmost mount at exactly this path.
    public static Optional<Mount> at(Path path) throws IOException {
        Path parent = path.getParent();
        if (parent == null || Files.notExists(parent)) {
            return Optional.empty();
        }
        String real = parent.toRealPath().resolve(path.getFileName()).toString();
        return all().filter(mount -> mount.target.equals(real)).reduce((_, upper) -> upper);
    }

    /// The mount with this number in the table's first column.
    public static Mount withId(String id) throws IOException {
        return lines().filter(line -> line.startsWith(id + " "))
                .map(Mount::parse)
                .findFirst()
                .orElseThrow(() -> new IOException("it has just been unmounted"));
    }

    /// How often the device's filesystem, or a part of it, is mounted.
    public static long count(Device device) throws IOException {
        String number = device.number();
        return all().filter(mount -> mount.deviceNumber.equals(number)).count();
    }

    /// A mount of the device's whole filesystem: a writable one, if there is any.
    public static Optional<Mount> filesystemOf(Device device) throws IOException {
        return filesystemOf(device, all().toList());
    }

    public static Optional<Mount> filesystemOf(Device device, List<Mount> table) throws IOException {
        String number = device.number();
        return table.stream()
                .filter(mount -> mount.deviceNumber.equals(number) && mount.root.equals("/"))
                .min(Comparator.comparing(Mount::readOnly));
    }

    public static Stream<Mount> all() throws IOException {
        return lines().map(Mount::parse);
    }

    private static Stream<String> lines() throws IOException {
        return linesOf(new String(Files.readAllBytes(Path.of("/proc/self/mountinfo")), UTF_8));
    }

    /// The kernel escapes a line feed in a path, but not a carriage return, at which [String#lines] would cut too.
    static Stream<String> linesOf(String table) {
        return Arrays.stream(table.split("\n"));
    }

    static Mount parse(String line) {
        List<String> fields =
                Arrays.stream(line.split(" ", -1)).map(Mount::unescape).toList();
        int separator = fields.indexOf("-");
        return new Mount(
                fields.get(2),
                fields.get(3),
                fields.get(4),
                fields.get(5).startsWith("ro"),
                fields.get(separator + 1),
                fields.get(separator + 2),
                List.of(fields.get(separator + 3).split(",", -1)));
    }

    private static String unescape(String field) {
        return ESCAPE.matcher(field)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
    }

    /// Whether this is the device's whole filesystem, or its node.
    public boolean shows(Device device) throws IOException {
        return root.equals("/") ? deviceNumber.equals(device.number()) : root.equals("/" + device.kernelName());
    }

    /// Whether this could be a device that Keelson made once.
    public boolean mayBeOurs() {
        return (root.equals("/") ? source : "/dev" + root).matches("/dev/(nbd|loop)[0-9]+(//deleted)?");
    }
}
