package io.keelson.kube.objects;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KeyRecordTest {
    private final KeyRecord known = KeyRecord.EMPTY.after("crd", Map.of("uid-a", "a", "uid-b", "b"));

    @Test
    void aDeletedNodesKeyIsRevokedEvenIfTheNodeWasMadeAgainAtOnce() {
        KeyRecord next = known.after("crd", Map.of("uid-a", "a", "uid-b2", "b"));

        assertThat(next.revoked()).containsExactly("b");
        assertThat(KeyRecord.of(new ConfigMapBuilder().withData(next.toData()).build()))
                .isEqualTo(next);
    }

    @Test
    void nodesThatWentWithTheirDefinitionKeepTheirKeys() {
        assertThat(known.after("new crd", Map.of()).revoked()).isEmpty();
    }

    @Test
    void theOldestRevocationsMakeRoom() {
        KeyRecord record = known;
        for (int index = 0; index <= KeyRecord.MOST_REVOKED; index++) {
            record = record.after("crd", Map.of("uid" + index, "key" + index));
        }

        assertThat(record.revoked()).hasSize(KeyRecord.MOST_REVOKED).startsWith("key0");
    }

    @Test
    void aFingerprintCannotCarryASecondLine() {
        String fingerprint = "sha256:" + "0f".repeat(32);

        assertThat(KeyRecord.isFingerprint(fingerprint)).isTrue();
        assertThat(KeyRecord.isFingerprint(fingerprint + "\n" + fingerprint)).isFalse();
    }
}
