package io.keelson.cli.base;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Columns as kubectl prints them. An empty cell shows a dash, so that `awk` counts right.
public final class Table {
    private static final int GAP = 3;

    private final List<List<String>> rows = new ArrayList<>();

    /// Adds a line to a table that has no headings.
    public Table row(@Nullable Object... cells) {
        rows.add(Arrays.stream(cells).map(Table::text).toList());
        return this;
    }

    /// Adds a heading, and below it a cell for each item. All columns of a table have the same items.
    public <T> Table column(String heading, List<T> items, Function<T, @Nullable Object> cell) {
        while (rows.size() <= items.size()) {
            rows.add(new ArrayList<>());
        }
        rows.getFirst().add(heading);
        for (int index = 0; index < items.size(); index++) {
            rows.get(index + 1).add(text(cell.apply(items.get(index))));
        }
        return this;
    }

    public <T> Table columnIf(boolean shown, String heading, List<T> items, Function<T, @Nullable Object> cell) {
        return shown ? column(heading, items, cell) : this;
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
