package io.keelson.devtools.bench.measure;

import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;

/// The rates of one load over those of another.
public record Ratio(List<Double> rates, List<Double> baseline) {
    /// The two take turns, since the disk's speed drifts.
    public static Ratio inTurns(int repeats, DoubleSupplier rate, DoubleSupplier baselineRate) {
        var ratio = new Ratio(new ArrayList<>(), new ArrayList<>());
        for (int repeat = 0; repeat < repeats; repeat++) {
            ratio.rates.add(rate.getAsDouble());
            ratio.baseline.add(baselineRate.getAsDouble());
        }
        return ratio;
    }

    public void addTo(Report report, String what, double least) {
        report.addAtLeast(
                what,
                List.of(Report.median(rates) / Report.median(baseline)),
                Report.summary(rates) + " and " + Report.summary(baseline),
                least);
    }
}
