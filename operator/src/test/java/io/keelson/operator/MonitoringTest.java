package io.keelson.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.operator.volume.ElectionCounts;
import io.keelson.telemetry.Exposition;
import io.keelson.telemetry.Series;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class MonitoringTest {
    private Instant now = Samples.NOW;

    @Test
    void anOperatorThatIsCutOffSaysNothingOfTheCluster() throws IOException {
        var monitoring = new Monitoring(() -> now);
        monitoring.apiServerAnswered();
        assertThat(scrape(monitoring::collect)).containsExactly("keelson_operator_ready 0.0");

        monitoring.becomeReady(seriesOf(volume(false)));
        assertThat(scrape(monitoring::collect))
                .contains("keelson_operator_ready 1.0")
                .hasSizeGreaterThan(1);

        now = now.plus(Monitoring.STALE_AFTER);
        assertThat(scrape(monitoring::collect)).containsExactly("keelson_operator_ready 0.0");
    }

    @Test
    void aVolumeIsShownWithItsClaimUntilItsDeletionIsGranted() throws IOException {
        assertThat(scrape(seriesOf(volume(false))))
                .contains(
                        "keelson_volume_phase{claim=\"data\",namespace=\"shop\",phase=\"Unavailable\",volume=\"demo\"} 1.0",
                        "keelson_volume_phase{claim=\"data\",namespace=\"shop\",phase=\"Healthy\",volume=\"demo\"} 0.0");
        assertThat(scrape(seriesOf(volume(true)))).isEmpty();
    }

    private static Volume volume(boolean released) {
        Volume volume = Samples.volume(Samples.authority("id", 1, "a", "b", "c"), released);
        volume.getMetadata().setAnnotations(Map.of(Names.CLAIM_ANNOTATION, "shop/data"));
        return volume;
    }

    private static Consumer<Series> seriesOf(Volume volume) {
        return series -> ClusterSeries.addVolume(series, volume, List.of(), List.of(), new ElectionCounts());
    }

    private static List<String> scrape(Consumer<Series> source) throws IOException {
        var text = new ByteArrayOutputStream();
        new Exposition(source).writeTo(text);
        return text.toString(UTF_8)
                .lines()
                .filter(line -> line.startsWith("keelson_"))
                .toList();
    }
}
