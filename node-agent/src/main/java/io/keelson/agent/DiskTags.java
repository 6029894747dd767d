package io.keelson.agent;

import io.keelson.agent.cluster.NodeDescription;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;

/// The value of one `--disk-tags` flag.
record DiskTags(Path directory, List<String> tags) {
    private static final Pattern FORM =
            Pattern.compile("(.+)=(%1$s(?: *, *%1$s)*)".formatted(NodeDescription.DISK_TAG));

    static DiskTags parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw new CommandLine.TypeConversionException("'" + text
                    + "' is not DIR=TAG,TAG, such as /mnt/disk=ssd,fast. A tag has letters, digits, '-', '_' and '.'");
        }
        return new DiskTags(Path.of(parts.group(1)), List.of(parts.group(2).split(" *, *")));
    }

    boolean isFor(Path dataDirectory) {
        return directory
                .toAbsolutePath()
                .normalize()
                .equals(dataDirectory.toAbsolutePath().normalize());
    }
}
