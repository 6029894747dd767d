package io.keelson.cli.base;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/// Names that are nearly what was typed.
final class Suggestions {
    private static final int MOST_EDITS = 2;
    private static final int MOST_SHOWN = 3;

    private Suggestions() {}

    static Optional<String> question(String typed, Collection<String> names) {
        String word = typed.toLowerCase(Locale.ROOT);
        List<String> near = names.stream()
                .filter(name -> !word.isEmpty() && (name.startsWith(word) || edits(word, name) <= MOST_EDITS))
                .sorted(Comparator.comparingInt((String name) -> edits(word, name))
                        .thenComparing(Comparator.naturalOrder()))
                .limit(MOST_SHOWN)
                .toList();
        return near.isEmpty() ? Optional.empty() : Optional.of("Did you mean " + String.join(" or ", near) + "?");
    }

    /// Levenshtein's distance.
    private static int edits(String from, String to) {
        int[] row = new int[to.length() + 1];
        Arrays.setAll(row, column -> column);
        for (int line = 1; line <= from.length(); line++) {
            int diagonal = row[0];
            row[0] = line;
            for (int column = 1; column <= to.length(); column++) {
                int substituted = diagonal + (from.charAt(line - 1) == to.charAt(column - 1) ? 0 : 1);
                diagonal = row[column];
                row[column] = Math.min(substituted, Math.min(row[column], row[column - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
