package io.keelson.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.Config;
import io.keelson.crds.StoreReport;
import io.keelson.crds.Volume;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ApiTest {
    @Test
    void aConfigurationThatNamesNoApiServerIsRefused() throws IOException {
        Config config = Config.empty();
        assertThatThrownBy(() -> Api.requireCluster(config)).hasMessageContaining("KUBECONFIG");

        config.setMasterUrl("https://127.0.0.1:6443/");
        Api.requireCluster(config);
    }

    @Test
    void managedFieldsAreNotKept() {
        String json = """
                {"metadata": {"name": "data", "managedFields": [{"manager": "kubectl"}]}}""";

        Volume volume = Api.serialization().unmarshal(json, Volume.class);

        assertThat(Api.serialization().asJson(volume)).contains("data").doesNotContain("managedFields");
    }

    @Test
    void aPatchClearsWhatIsAbsent() {
        var settled = new StoreReport.Leadership(2, true, List.of(), null, null);
        assertThat(Api.json(Map.of("leadership", settled))).contains("\"proposal\":null");
    }
}
