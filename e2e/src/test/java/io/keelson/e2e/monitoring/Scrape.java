package io.keelson.e2e.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.devtools.system.Folders;
import java.io.InputStream;
import java.net.URI;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// What one process answers at `/metrics`.
public record Scrape(String text) {
    /// @param address HOST:PORT
    public static Scrape of(String address) {
        return at("http://" + address + "/metrics");
    }

    public static Scrape at(String url) {
        return new Scrape(get(url));
    }

    static String get(String url) {
        return Folders.unchecked(() -> {
            try (InputStream body = URI.create(url).toURL().openStream()) {
                return new String(body.readAllBytes(), UTF_8);
            }
        });
    }

    /// A histogram counts as one.
    public Set<String> names() {
        return text.lines()
                .filter(line -> line.startsWith("# TYPE "))
                .map(line -> line.substring("# TYPE ".length(), line.lastIndexOf(' ')))
                .collect(Collectors.toSet());
    }

    /// Adds up the samples whose lines begin so, and hold all of `parts`.
    public double sum(String beginning, String... parts) {
        return text.lines()
                .filter(line -> line.startsWith(beginning) && Stream.of(parts).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }
}
