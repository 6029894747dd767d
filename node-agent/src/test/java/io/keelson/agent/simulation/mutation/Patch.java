package io.keelson.agent.simulation.mutation;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/// One change to a copy of one shipped source file. White space does not count, so reformatting breaks no patch.
///
/// @param type the class's name below `io.keelson`
record Patch(String type, String original, String replacement) {
    String className() {
        return "io.keelson." + type;
    }

    String shippedSource() throws IOException {
        Path root = Path.of("").toAbsolutePath();
        while (!Files.isDirectory(root.resolve("node-agent"))) {
            root = requireNonNull(root.getParent(), "run the mutations from within the repository");
        }
        String module = type.startsWith("authority.") ? "authority" : "node-agent";
        return Files.readString(
                root.resolve(module, "src/main/java", className().replace('.', '/') + ".java"));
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
