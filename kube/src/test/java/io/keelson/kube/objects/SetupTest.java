package io.keelson.kube.objects;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.PlacementRules;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SetupTest {
    /// Operators of two releases would otherwise take turns to change the authority.
    @Test
    void theStoredTextIsFixed() {
        var binding = new Setup.Binding("fast", null, "xfs", List.of("ReadWriteOnce"), List.of(), false);
        var placement = new PlacementRules(Map.of("c", "", "b", "2", "a", "1"), List.of(), null);

        assertThat(new Setup(binding, placement, false).text()).isEqualTo("""
                {"binding":{"storageClass":"fast","fsType":"xfs","accessModes":["ReadWriteOnce"],"released":false},\
                "placement":{"nodeSelector":{"a":"1","b":"2","c":""}},"attachedByHand":false}""");
    }
}
