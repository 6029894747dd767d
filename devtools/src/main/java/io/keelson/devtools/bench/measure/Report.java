package io.keelson.devtools.bench.measure;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/// The results, as Markdown tables that also read well in a terminal.
public final class Report {
    private final Map<String, List<List<String>>> tables = new LinkedHashMap<>();
    private final List<List<String>> figures = new ArrayList<>();
    private final List<String> failures = new ArrayList<>();

    /// The first row is the heading.
    public void addTable(String title, List<List<String>> rows) {
        tables.put(title, rows);
    }

    /// Runs a part, and says whether it succeeded. A failure is noted, and ends nothing else.
    public boolean attempt(String what, Runnable part) {
        try {
            part.run();
            return true;
        } catch (RuntimeException failure) {
            System.err.println(what + " failed:");
            failure.printStackTrace();
            failures.add("FAILED: %s: %s%n"
                    .formatted(what, failure.toString().lines().findFirst().orElseThrow()));
            return false;
        }
    }

    public boolean hasFailures() {
        return !failures.isEmpty();
    }

    /// A figure that has no target.
    public void add(String what, String keelson, String beside) {
        addRow(what, keelson, beside, "");
    }

    public void addUnder(String what, List<Double> values, String beside, int limit) {
        add(what, summary(values), beside, "under " + limit, median(values) < limit);
    }

    public void addAtLeast(String what, List<Double> values, String beside, double limit) {
        add(what, summary(values), beside, "at least " + limit, median(values) >= limit);
    }

    public void addAtMost(String what, List<Double> values, String beside, double limit) {
        add(what, summary(values), beside, "at most " + number(limit), median(values) <= limit);
    }

    public void addAtMost(String what, List<Double> values, String beside, int limit) {
        add(what, summary(values), beside, "at most " + limit, median(values) <= limit);
    }

    public void add(String what, String keelson, String beside, String target, boolean met) {
        addRow(what, keelson, beside, verdict(target, met));
    }

    private void addRow(String what, String keelson, String beside, String verdict) {
        System.err.println(String.join("; ", what, keelson, beside, verdict));
        if (figures.isEmpty()) {
            figures.add(List.of("measurement", "Keelson", "beside it", "target"));
        }
        figures.add(List.of(what, keelson, beside, verdict));
    }

    public String render() {
        return "%nMedians, with the range where runs differ; %d cores, Linux %s, Java %s.%n%s%s%n%s"
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.version"),
                        Runtime.version().feature(),
                        tables.entrySet().stream()
                                .map(entry -> "\n" + entry.getKey() + "\n" + table(entry.getValue()))
                                .collect(Collectors.joining()),
                        table(figures),
                        String.join("", failures));
    }

    public static String verdict(String target, boolean met) {
        return target + (met ? ": met" : ": MISSED");
    }

    public static void progress(String what, double value) {
        System.err.println(what + ": " + number(value));
    }

    public static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    public static String summary(List<Double> values) {
        String least = number(Collections.min(values));
        String most = number(Collections.max(values));
        return least.equals(most) ? least : "%s (%s to %s)".formatted(number(median(values)), least, most);
    }

    public static String number(double value) {
        return String.format(Locale.ROOT, value >= 100 ? "%,.0f" : Math.abs(value) >= 0.1 ? "%.2f" : "%.3f", value);
    }

    private static String table(List<List<String>> rows) {
        if (rows.isEmpty()) {
            return "";
        }
        List<Integer> widths = IntStream.range(0, rows.getFirst().size())
                .mapToObj(column -> Collections.max(
                        rows.stream().map(row -> row.get(column).length()).toList()))
                .toList();
        var lines = new ArrayList<>(rows);
        lines.add(1, widths.stream().map("-"::repeat).toList());
        return lines.stream().map(row -> line(row, widths)).collect(Collectors.joining("\n", "\n", "\n"));
    }

    private static String line(List<String> cells, List<Integer> widths) {
        return IntStream.range(0, cells.size())
                .mapToObj(column -> cells.get(column)
                        + " ".repeat(widths.get(column) - cells.get(column).length()))
                .collect(Collectors.joining(" | ", "| ", " |"));
    }
}
