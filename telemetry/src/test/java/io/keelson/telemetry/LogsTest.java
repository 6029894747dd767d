package io.keelson.telemetry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import picocli.CommandLine;

class LogsTest {
    private static final Pattern ONE_MESSAGE = Pattern.compile(
            "time=1970-01-01T00:00:00.000Z level=info msg=(?:\"((?:[^\"\\\\]|\\\\.)*)\"|([^ \"=\\\\]+))\n");

    private final List<String> lines = new ArrayList<>();
    private final Logger log = new LogfmtLogger("io.keelson.agent.Store", lines::add);

    @AfterEach
    void restoreTheLevel() {
        Logs.setLevel(Level.INFO);
    }

    @Test
    void anEventIsOneLineWithItsFields() {
        log.atWarn()
                .addKeyValue("volume", "demo")
                .addKeyValue("epoch", 3)
                .addKeyValue("directory", "/mnt/disk one")
                .addKeyValue("level", "forged")
                .log("Cannot read {}", "it");

        assertThat(lines).singleElement().asString().matches("""
                time=\\S+Z level=warn msg="Cannot read it" volume=demo epoch=3 directory="/mnt/disk one" logger=Store
                """);
    }

    @Test
    void aStackTraceStaysOnItsLineHoweverItIsGiven() {
        var failure = new IOException("first\nsecond");

        log.error("Failed", failure);
        log.error("Failed at {}", 1, failure);
        log.atError().setCause(failure).log("Failed");
        log.atError().log("Failed at {}", 1, failure);

        assertThat(lines)
                .hasSize(4)
                .allSatisfy(line -> assertThat(line)
                        .hasLineCount(1)
                        .contains("error=\"java.io.IOException: first\\nsecond\"", "\\n\\tat io.keelson."));
    }

    @Property(tries = 300, seed = "1")
    void anyTextStaysOneValueAndCanBeReadBack(
            @ForAll
                    @StringLength(max = 12)
                    @CharRange(from = 0, to = 0xA0)
                    @Chars({'"', '\\', '=', '\n', 0x2028, 0x202E})
                    String text)
            throws IOException {
        String line = new LogLine(Instant.EPOCH, Level.INFO, text).text();

        Matcher parts = ONE_MESSAGE.matcher(line);
        assertThat(parts.matches()).as(line).isTrue();
        assertThat(line.stripTrailing()).doesNotContainPattern("[\\p{Cc}\\p{Cf}\\p{Zl}]");
        var unescaped = new Properties();
        unescaped.load(new StringReader("value=." + (parts.group(1) != null ? parts.group(1) : parts.group(2))));
        assertThat(unescaped.getProperty("value")).isEqualTo("." + text);
    }

    @Test
    void theLevelIsSetAsPeopleWriteItAndNeverOpensALibrarysDetails() {
        var flags = new CommandLine(new LogFlags());

        flags.parseArgs("--log-level", "Warning");
        log.info("Hidden");
        flags.parseArgs("--log-level", "DEBUG");
        log.debug("Shown");
        new LogfmtLogger("io.netty.Tls", lines::add).info("Hidden");
        new LogfmtLogger("io.fabric8.Watch", lines::add).error("Hidden");

        assertThat(lines).singleElement().asString().contains("level=debug msg=Shown");
        assertThatThrownBy(() -> flags.parseArgs("--log-level", "loud"))
                .hasMessageContaining("'loud' is not error, warn, info or debug");
    }

    @Test
    void aProcessWritesNothingElseWhoeverLogs() throws IOException {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        var command = new ProcessBuilder(
                java.toString(), "-cp", System.getProperty("java.class.path"), Program.class.getName());
        command.environment().remove("JAVA_TOOL_OPTIONS");

        byte[] output =
                command.redirectErrorStream(true).start().getInputStream().readAllBytes();

        assertThat(new String(output, UTF_8).lines())
                .satisfiesExactly(
                        line -> assertThat(line).matches("time=\\S+ level=info msg=Ours node=a logger=.*"),
                        line -> assertThat(line).matches("time=\\S+ level=warn msg=Theirs node=a logger=Server"),
                        line -> assertThat(line).contains("level=error msg=\"The thread main failed\""));
    }

    static final class Program {
        public static void main(String[] arguments) {
            Logs.install();
            Logs.onNode("a");
            LoggerFactory.getLogger(Program.class).info("Ours");
            java.util.logging.Logger.getLogger("io.grpc.Server").warning("Theirs");
            throw new IllegalStateException("unexpected");
        }
    }
}
