package io.keelson.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class FlagsTest {
    @ParameterizedTest
    @CsvSource({"10m, PT10M", "1h30m, PT1H30M", "500ms, PT0.5S", "1.5s, PT1.5S", "2d, PT48H"})
    void aDurationIsReadAsPeopleWriteIt(String text, Duration expected) {
        assertThat(CommandLine.populateCommand(new OperatorMain(), "--replace-after", text).replaceAfter)
                .isEqualTo(expected);
    }

    @Test
    void aFactorBecomesAPercentage() {
        assertThat(CommandLine.populateCommand(new OperatorMain(), "--overcommit", "1.15").overcommitPercent)
                .isEqualTo(115);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--replace-after=10",
                "--replace-after=0s",
                "--open-timeout=-1m",
                "--open-timeout=5min",
                "--overcommit=0",
                "--overcommit=200%"
            })
    void aBadValueIsRefusedWithAnExample(String flag) {
        assertThatThrownBy(() -> CommandLine.populateCommand(new OperatorMain(), flag))
                .hasMessageContaining("such as");
    }
}
