package io.keelson.e2e.monitoring;

import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/// The alerts, the dashboard and their page of the manual.
public final class Shipped {
    static final Path RULES = Build.root().resolve("charts/keelson/files/alerts.yaml");
    static final Path PAGE = Build.root().resolve("docs/monitoring.md");

    private Shipped() {}

    public static List<Resource> alerts() {
        return yaml(RULES).items("/groups").stream()
                .flatMap(group -> group.items("/rules").stream())
                .toList();
    }

    public static Resource dashboard() {
        Path file = RULES.resolveSibling("dashboard.json");
        return new Resource(Folders.unchecked(() -> new JsonMapper().readTree(file.toFile())));
    }

    static Resource yaml(Path file) {
        return new Resource(Folders.unchecked(() -> new YAMLMapper().readTree(file.toFile())));
    }

    /// The metrics in the first column of the tables under a heading.
    static Set<String> documented(String heading) {
        String section = find(page(), "(?s)\n### " + heading + "\n(.*?)\n#").getFirst();
        return find(section, "(?m)^\\| (`[^|]*)").stream()
                .flatMap(cell -> find(cell, "`(\\w+)`").stream())
                .collect(Collectors.toSet());
    }

    static String page() {
        return Folders.read(PAGE).orElseThrow();
    }

    /// The first group of each match.
    static List<String> find(String text, String pattern) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
