package io.keelson.cli.transfer;

import io.keelson.cli.base.DurationText;
import java.time.Duration;
import java.util.Locale;
import picocli.CommandLine.Option;

/// The options of both verbs that say how an agent is reached.
final class Route {
    enum Via {
        AUTO,
        DIRECT,
        PORT_FORWARD;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    @Option(
            names = "--via",
            paramLabel = "WAY",
            description = "How to reach an agent: direct, port-forward, or auto (the default), which tries both.")
    Via via = Via.AUTO;

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            converter = DurationText.class,
            description = "Give up once nothing has moved for this long; 0 for never. Default: 2m.")
    Duration timeout = Duration.ofMinutes(2);
}
