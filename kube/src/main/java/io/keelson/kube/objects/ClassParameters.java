package io.keelson.kube.objects;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.keelson.crds.StorageNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The parameters of a StorageClass, checked.
public record ClassParameters(
        int replicas,
        @Nullable Integer minReplicas,
        Map<String, String> nodeSelector,
        List<String> diskSelector,
        Filesystem filesystem) {
    private static final int DEFAULT_REPLICAS = 3;
    public static final int MOST_REPLICAS = 7;
    private static final String FILESYSTEM = "csi.storage.k8s.io/fstype";
    private static final List<String> KEYS =
            List.of("replicas", "minReplicas", "nodeSelector", "diskSelector", FILESYSTEM);
    private static final Pattern LABEL = Pattern.compile("([-\\w./]+) *==? *([-\\w.]*)");

    /// Those of a class that gives none.
    public static final ClassParameters DEFAULTS =
            new ClassParameters(DEFAULT_REPLICAS, null, Map.of(), List.of(), Filesystem.EXT4);

    public enum Filesystem {
        EXT4("ext4", 16L << 20),
        XFS("xfs", 300L << 20);

        public final String type;

        /// Below this, `mkfs` refuses or leaves the journal out.
        public final long smallestBytes;

        Filesystem(String type, long smallestBytes) {
            this.type = type;
            this.smallestBytes = smallestBytes;
        }
    }

    public static ClassParameters of(StorageClass storageClass) throws RefusalException {
        try {
            return parse(requireNonNullElse(storageClass.getParameters(), Map.of()));
        } catch (RefusalException refusal) {
            throw new RefusalException(
                    "StorageClass %s cannot be used: %s. Delete the class and create it again; a claim that waits then goes on."
                            .formatted(storageClass.getMetadata().getName(), refusal.explanation()));
        }
    }

    private static ClassParameters parse(Map<String, String> given) throws RefusalException {
        for (String key : new TreeSet<>(given.keySet())) {
            if (!KEYS.contains(key)) {
                throw new RefusalException(
                        "the parameter '%s' is unknown. The parameters are %s".formatted(key, String.join(", ", KEYS)));
            }
        }
        int replicas = count(given, "replicas", MOST_REPLICAS).orElse(DEFAULT_REPLICAS);
        return new ClassParameters(
                replicas,
                count(given, "minReplicas", replicas).orElse(null),
                labels(items(given, "nodeSelector")),
                tags(items(given, "diskSelector")),
                filesystem(value(given, FILESYSTEM).orElse(Filesystem.EXT4.type)));
    }

    /// An empty value, as a template leaves behind, means the default.
    private static Optional<String> value(Map<String, String> given, String key) {
        return Optional.ofNullable(given.get(key)).map(String::strip).filter(text -> !text.isEmpty());
    }

    private static Optional<Integer> count(Map<String, String> given, String key, int most) throws RefusalException {
        Optional<String> text = value(given, key);
        if (text.isPresent() && !text.get().matches("[1-" + most + "]")) {
            throw new RefusalException("%s is '%s', but must be from 1 to %d".formatted(key, text.get(), most));
        }
        return text.map(Integer::valueOf);
    }

    private static List<String> items(Map<String, String> given, String key) {
        return value(given, key).stream()
                .flatMap(Pattern.compile(",")::splitAsStream)
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    private static Map<String, String> labels(List<String> items) throws RefusalException {
        var labels = new HashMap<String, String>();
        for (String item : items) {
            Matcher label = LABEL.matcher(item);
            if (!label.matches() || labels.put(label.group(1), label.group(2)) != null) {
                throw new RefusalException(
                        "nodeSelector has '%s', but must be a list of KEY=VALUE with each key once, such as 'storage=true,rack=a'"
                                .formatted(item));
            }
        }
        return labels;
    }

    private static List<String> tags(List<String> items) throws RefusalException {
        for (String item : items) {
            if (!item.matches(StorageNode.DISK_TAG)) {
                throw new RefusalException(
                        "diskSelector has '%s', but must be a list of tags, such as 'ssd,fast'".formatted(item));
            }
        }
        return items;
    }

    private static Filesystem filesystem(String type) throws RefusalException {
        return Stream.of(Filesystem.values())
                .filter(filesystem -> filesystem.type.equalsIgnoreCase(type))
                .findFirst()
                .orElseThrow(
                        () -> new RefusalException("%s is '%s', but must be ext4 or xfs".formatted(FILESYSTEM, type)));
    }
}
