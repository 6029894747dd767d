package io.keelson.devtools.bench;

import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.system.Failure;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/// Runs [AdmissionBenchmark] under JMH, in JVMs with the agent's own flags.
record AdmissionSection(Report report, int repeats) {
    private static final int LIMIT_NANOS = 50;

    void run() {
        var unfenced = new ArrayList<Double>();
        var added = new ArrayList<Double>();
        for (int repeat = 0; repeat < repeats; repeat++) {
            unfenced.add(nanos("unfenced"));
            added.add(nanos("fenced") - unfenced.getLast());
        }
        report.addAtMost(
                "fenced less unfenced admission of a 4K write (ns)",
                added,
                "unfenced: " + Report.summary(unfenced),
                LIMIT_NANOS);
        report.addAtMost("the fencing checks by themselves (ns)", List.of(nanos("checks")), "", LIMIT_NANOS);
    }

    private static double nanos(String method) {
        var options = new OptionsBuilder()
                .include(AdmissionBenchmark.class.getName() + "." + method + "$")
                .jvmArgs(Build.agentOptions())
                .forks(1)
                .warmupIterations(3)
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(3)
                .measurementTime(TimeValue.seconds(1))
                .verbosity(VerboseMode.SILENT)
                .shouldFailOnError(true);
        try {
            double nanos =
                    new Runner(options.build()).runSingle().getPrimaryResult().getScore();
            Report.progress("admission, " + method + " (ns)", nanos);
            return nanos;
        } catch (RunnerException e) {
            throw new Failure("JMH failed: " + e.getMessage(), e);
        }
    }
}
