package io.keelson.crds;

import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/// Java writes `IN_SYNC` where Kubernetes writes `InSync`.
public final class Words {
    private Words() {}

    public static String camelCase(Enum<?> constant) {
        return Arrays.stream(constant.name().split("_"))
                .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
                .collect(Collectors.joining());
    }

    /// The constant of another enum that is the same word, in either spelling.
    public static <E extends Enum<E>> E same(Enum<?> constant, Class<E> type) {
        String word = constant.name().replace("_", "");
        return Arrays.stream(type.getEnumConstants())
                .filter(other -> other.name().replace("_", "").equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(type.getName() + " has no " + constant));
    }
}
