package io.keelson.engine.simulation.mutation;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/// One change to a copy of one shipped source file. White space does not count, so reformatting breaks no patch.
///
/// @param type the simple name of a class of `module`
public record Patch(String module, String type, String original, String replacement) {
    static Patch authority(String type, String original, String replacement) {
        return new Patch("authority", type, original, replacement);
    }

    static Patch engine(String type, String original, String replacement) {
        return new Patch("engine", type, original, replacement);
    }

    Path shippedSource() throws IOException {
        Path root = Path.of("").toAbsolutePath();
        while (!Files.isDirectory(root.resolve(module, "src"))) {
            root = requireNonNull(root.getParent(), "run the mutations from within the repository");
        }
        try (var files = Files.walk(root.resolve(module, "src/main/java"))) {
            List<Path> named =
                    files.filter(file -> file.endsWith(type + ".java")).toList();
            if (named.size() != 1) {
                throw new IllegalStateException("%s has %d classes named %s, not one: update the mutation"
                        .formatted(module, named.size(), type));
            }
            return named.getFirst();
        }
    }

    String applyTo(String source) {
        String pattern = original.chars()
                .filter(character -> !Character.isWhitespace(character))
                .mapToObj(character -> Pattern.quote(Character.toString(character)))
                .collect(Collectors.joining("\\s*"));
        Matcher matcher = Pattern.compile(pattern).matcher(source);
        long matches = matcher.results().count();
        if (matches != 1) {
            throw new IllegalStateException(
                    "`%s` occurs %d times in %s, not once: update the mutation".formatted(original, matches, type));
        }
        return matcher.replaceFirst(Matcher.quoteReplacement(replacement));
    }
}
