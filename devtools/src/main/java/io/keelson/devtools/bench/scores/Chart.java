package io.keelson.devtools.bench.scores;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.systems.Ceph;
import io.keelson.devtools.bench.systems.KeelsonVolume;
import io.keelson.devtools.bench.systems.QemuQuorum;
import java.util.List;
import java.util.Optional;

/// The jobs as an SVG of bars. Rates differ a hundredfold between jobs, so each job has its own scale.
public record Chart(Scores scores) {
    private record Series(String system, String colour) {}

    private static final List<Series> SERIES = List.of(
            new Series(KeelsonVolume.NAME, "#0b6bcb"),
            new Series(QemuQuorum.NAME, "#8a94a0"),
            new Series(Ceph.NAME, "#e0a030"));
    private static final int COLUMN_WIDTH = 420;
    private static final int MARGIN = 20;
    private static final int HEAD_HEIGHT = 62;
    private static final int PANEL_HEIGHT = 92;
    private static final int NAME_WIDTH = 96;
    private static final int LONGEST_BAR = 240;
    private static final int BAR_PITCH = 18;

    public String svg() {
        List<Job> jobs = scores.jobs();
        int width = MARGIN + 2 * COLUMN_WIDTH;
        int height = HEAD_HEIGHT + (jobs.size() + 1) / 2 * PANEL_HEIGHT + MARGIN / 2;
        var body = new StringBuilder()
                .append(text(
                        MARGIN,
                        28,
                        "font-size=\"17\" font-weight=\"bold\"",
                        "Three replicas on one machine: longer is faster"))
                .append(
                        text(
                                MARGIN,
                                47,
                                "fill=\"#57606a\"",
                                "Medians of fio, each job to its own scale. Only Keelson and Ceph sync every write; only Keelson encrypts."));
        for (int index = 0; index < jobs.size(); index++) {
            body.append(
                    panel(jobs.get(index), MARGIN + index % 2 * COLUMN_WIDTH, HEAD_HEIGHT + index / 2 * PANEL_HEIGHT));
        }
        return """
                <svg xmlns="http://www.w3.org/2000/svg" width="%s" height="%s" viewBox="0 0 %s %s" role="img" \
                font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">
                <title>The rates of Keelson and its peers</title>
                <rect width="%s" height="%s" fill="#ffffff"/>
                %s</svg>
                """.formatted(width, height, width, height, width, height, body);
    }

    private String panel(Job job, int left, int top) {
        double fastest =
                SERIES.stream().flatMap(series -> rate(series, job).stream()).reduce(1.0, Math::max);
        var panel = new StringBuilder(text(
                left,
                top + 16,
                "font-size=\"13\" font-weight=\"bold\"",
                "%s (%s)".formatted(job.description(), job.unit())));
        for (int row = 0; row < SERIES.size(); row++) {
            Series series = SERIES.get(row);
            int y = top + 24 + row * BAR_PITCH;
            rate(series, job).ifPresent(rate -> {
                int length = (int) Math.max(1, Math.round(LONGEST_BAR * rate / fastest));
                panel.append(text(left, y + 11, "fill=\"#57606a\"", series.system()))
                        .append("<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"14\" fill=\"%s\"/>\n"
                                .formatted(left + NAME_WIDTH, y, length, series.colour()))
                        .append(text(left + NAME_WIDTH + length + 6, y + 11, "", Report.number(rate)));
            });
        }
        return panel.toString();
    }

    private Optional<Double> rate(Series series, Job job) {
        return scores.median(series.system(), job, Fio.Result::rate);
    }

    private static String text(int x, int y, String attributes, String words) {
        return "<text x=\"%s\" y=\"%s\" %s>%s</text>\n".formatted(x, y, attributes, words);
    }
}
