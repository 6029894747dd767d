package io.keelson.crds.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.crds.StoreReport;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ApiTest {
    @Test
    void aPatchClearsWhatIsAbsent() {
        var settled = new StoreReport.Leadership(2, true, List.of(), null);
        assertThat(Api.json(Map.of("leadership", settled))).contains("\"proposal\":null");
    }
}
