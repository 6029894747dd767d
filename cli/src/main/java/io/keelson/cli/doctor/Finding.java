package io.keelson.cli.doctor;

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

    /// One check of one subject, before its result is known.
    record Check(String subject, String name) {
        Finding ok(String message) {
            return new Finding(subject, name, Level.OK, message, null);
        }

        Finding skipped(String message) {
            return new Finding(subject, name, Level.Skipped, message, null);
        }

        Finding warning(String message, String fix) {
            return new Finding(subject, name, Level.Warning, message, fix);
        }

        Finding problem(String message, String fix) {
            return new Finding(subject, name, Level.Problem, message, fix);
        }
    }
}
