package io.keelson.agent.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.keelson.engine.fuzz.Target;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/// Replays what the fuzzer has found. It needs no Jazzer, whose agent would stay in the JVM for every later test.
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CorpusTest {
    @ParameterizedTest
    @EnumSource
    void everyKnownInputIsHandled(Parser parser) throws IOException {
        List<String> lines = new Corpus(parser).lines();
        assertThat(lines).isNotEmpty();
        try (Target target = parser.open()) {
            for (String line : lines) {
                assertThatCode(() -> Parser.checkWithinMemory(target, Corpus.decode(line)))
                        .as(line)
                        .doesNotThrowAnyException();
            }
        }
    }
}
