package io.keelson.e2e.ci;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.system.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ShareTest {
    private static final Path SHARE = Path.of("../.ci/share");
    private static final int MOST = 6;

    @Test
    void eachLongTestIsInOneShareAndNoShareIsTooLarge() {
        List<String> tests = TaggedTests.matching("long");
        var picked = new ArrayList<String>();

        for (int hash = 0; hash < Math.ceilDiv(tests.size(), MOST); hash++) {
            List<String> share =
                    share(tests, "%07xabc".formatted(hash)).run().lines().toList();
            assertThat(share).hasSizeBetween(1, MOST);
            picked.addAll(share);
        }

        assertThat(picked).containsExactlyInAnyOrderElementsOf(tests);
    }

    @Test
    void aTagCountsOnAClassAndOnAParameterizedTest() {
        assertThat(TaggedTests.matching("long"))
                .anyMatch(test -> test.startsWith("RemovalIT#"))
                .contains("DisksIT#aDiskThatHangsOrGivesUpTakesOutItsReplicaAloneUntilItIsBack")
                .noneMatch(test -> test.startsWith("ShareTest#"));
    }

    @Test
    void aNameInPlaceOfAHashIsRefused() {
        assertThat(share(List.of("test"), "main").attempt())
                .matches(result -> result.status() == 2 && result.output().contains("hex digits"));
    }

    private static Command share(List<String> lines, String hash) {
        return Command.of(
                "sh", "-c", "echo \"$3\" | \"$0\" \"$1\" \"$2\"", SHARE, MOST, hash, String.join("\n", lines));
    }
}
