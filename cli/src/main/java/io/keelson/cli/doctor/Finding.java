package io.keelson.cli.doctor;

import java.util.List;
import org.jspecify.annotations.Nullable;

/// The result of one check.
///
/// @param subject `operator`, `cluster`, `node/NAME` or `volume/NAME`
/// @param fix absent if there is nothing to do
record Finding(
        String subject,
        String check,
        Level level,
        String message,
        @Nullable String fix) {
    /// Worst first.
    enum Level {
        Problem,
        Warning,
        OK,
        /// It does not apply here, or its facts are not to be had.
        Skipped
    }

    /// One check of one subject, which adds its results to `findings`.
    record Check(String subject, String name, List<Finding> findings) {
        /// Adds nothing if the check already has a result, which would be the last one.
        void ok(String message) {
            Finding last = findings.isEmpty() ? null : findings.getLast();
            if (last == null || !last.subject.equals(subject) || !last.check.equals(name)) {
                findings.add(new Finding(subject, name, Level.OK, message, null));
            }
        }

        void skipped(String message) {
            findings.add(new Finding(subject, name, Level.Skipped, message, null));
        }

        void warning(String message, String fix) {
            findings.add(new Finding(subject, name, Level.Warning, message, fix));
        }

        void problem(String message, String fix) {
            findings.add(new Finding(subject, name, Level.Problem, message, fix));
        }
    }
}
