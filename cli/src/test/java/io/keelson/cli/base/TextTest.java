package io.keelson.cli.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class TextTest {
    @Property(seed = "1", tries = 100)
    void noFormatLetsAControlCharacterOut(@ForAll String text, @ForAll Terminal.Format format) {
        var bytes = new ByteArrayOutputStream();
        var stream = new PrintStream(bytes, true, UTF_8);
        var terminal = new Terminal(format, InputStream.nullInputStream(), stream, stream, "");
        String hostile = text + "\u001b]0;x\u0007\r\u009b" + (char) 0x202e;

        terminal.answer(Map.of("name", hostile), () -> hostile);
        terminal.note(hostile);

        assertThat(bytes.toString(UTF_8)).doesNotContainPattern("[\\x00-\\x09\\x0b-\\x1f\\x80-\\x9f\\x{202e}]");
    }

    @Test
    void aBarIsDrawnOnATerminalOnly() {
        assertThat(drawn("2")).contains("Copying", "100%");
        assertThat(drawn("01")).isEmpty();
    }

    private static String drawn(String terminals) {
        var bytes = new ByteArrayOutputStream();
        var terminal = new Terminal(
                Terminal.Format.TABLE,
                InputStream.nullInputStream(),
                new PrintStream(OutputStream.nullOutputStream(), true, UTF_8),
                new PrintStream(bytes, true, UTF_8),
                terminals);
        try (Progress progress = terminal.progress("Copying")) {
            progress.advanceTo(1 << 30, 1 << 30);
        }
        return bytes.toString(UTF_8);
    }

    @Test
    void durationsAreReadAsKubectlReadsThem() {
        var reader = new DurationText();
        assertThat(Stream.of("90", "90s", "1M30S", "1.5m", "0.025h", "90000ms").map(reader::convert))
                .containsOnly(Duration.ofSeconds(90));
        assertThat(List.of("", "-1s", "5 parsecs", "s", "9".repeat(30)))
                .allSatisfy(
                        text -> assertThatThrownBy(() -> reader.convert(text)).hasMessageContaining("no duration"));
    }

    @Test
    void onlyNearNamesAreSuggested() {
        List<String> names = List.of("postgres", "demo", "demos");
        assertThat(Suggestions.question("Demo", names)).contains("Did you mean demo or demos?");
        assertThat(Suggestions.question("post", names)).contains("Did you mean postgres?");
        assertThat(Suggestions.question("kafka", names)).isEmpty();
    }
}
