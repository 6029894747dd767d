package io.keelson.cli.base;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Columns as kubectl prints them. An empty cell shows a dash, so that `awk` counts right.
public final class Table {
    private static final int GAP = 3;

    private final List<List<String>> rows = new ArrayList<>();

    /// With no headings, there is no first line.
    public Table(String... headings) {
        if (headings.length > 0) {
            rows.add(List.of(headings));
        }
    }

    public void row(@Nullable Object... cells) {
        rows.add(Arrays.stream(cells).map(Table::text).toList());
    }

    /// The same without some columns, which only `-o wide` shows.
    public Table without(String... headings) {
        List<String> hidden = List.of(headings);
        var narrow = new Table();
        rows.forEach(row -> narrow.rows.add(IntStream.range(0, row.size())
                .filter(column -> !hidden.contains(rows.getFirst().get(column)))
                .mapToObj(row::get)
                .toList()));
        return narrow;
    }

    private static String text(@Nullable Object cell) {
        String text = cell == null ? "" : cell.toString().replace('\n', ' ');
        return text.isEmpty() ? "-" : text;
    }

    /// Each line ends with a newline.
    @Override
    public String toString() {
        int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                widths[column] = Math.max(widths[column], row.get(column).length());
            }
        }
        var text = new StringBuilder();
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                String cell = row.get(column);
                text.append(cell).repeat(' ', column + 1 == row.size() ? 0 : widths[column] - cell.length() + GAP);
            }
            text.append('\n');
        }
        return text.toString();
    }
}
