package io.keelson.authority.disaster;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Lineage;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForkedSnapshotsTest {
    /// A lineage is its last number, and then `number:name:state` for each entry.
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            later ones are added              | 1 1:a:TAKEN    | 3 1:a:TAKEN 3:c:TAKEN | 3 1:a:TAKEN 3:c:TAKEN
            what the winner dropped stays so  | 1              | 1 1:a:TAKEN           | 1
            the loser drops nothing           | 1 1:a:TAKEN    | 1 1:a:DROPPING        | 1 1:a:TAKEN
            none is taken twice               | 1 1:a:WANTED   | 1 1:a:TAKEN           | 1 1:a:TAKEN
            a name is used once               | 1 1:a:TAKEN    | 2 2:a:TAKEN           | 2 1:a:TAKEN 2:v-found-2:TAKEN
            older data gets no newer name     | 1 1:b:FLUSHING | 1 1:a:TAKEN           | 1 1:a:TAKEN
            data in doubt gets neither name   | 1 1:b:WANTED   | 1 1:a:TAKEN           | 1 1:v-found-1:TAKEN
            a number that no store saw is free| 1 1:b:WANTED   | 1 1:a:FLUSHING        | 1 1:b:WANTED
            a number that is used up ends it  | 1 1:b:FLUSHING | 2 2:c:TAKEN           | 2 2:c:TAKEN
            """)
    void twoBranchesMerge(String rule, String winner, String loser, String merged) {
        assertThat(ForkedSnapshots.merge("v", lineage(winner), lineage(loser)))
                .as(rule)
                .isEqualTo(lineage(merged));
    }

    private static Lineage lineage(String text) {
        List<String> words = Arrays.asList(text.split(" "));
        List<Snapshot> entries = words.stream()
                .skip(1)
                .map(word -> word.split(":"))
                .map(parts -> new Snapshot(Long.parseLong(parts[0]), parts[1], false, State.valueOf(parts[2]), 0, 0, 0))
                .toList();
        return new Lineage(Long.parseLong(words.getFirst()), entries, List.of(), null, false);
    }
}
