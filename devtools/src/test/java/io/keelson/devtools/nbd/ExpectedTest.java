package io.keelson.devtools.nbd;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

/// Every end-to-end test trusts this model to notice a loss.
class ExpectedTest {
    private final Expected expected = new Expected(4);
    private final Request write = Request.write(1, ByteBuffer.wrap(new byte[] {7, 8}));

    @Test
    void anAcknowledgedWriteMustBeThere() {
        expected.sent(write);
        expected.acknowledged(write);

        assertThatThrownBy(() -> expected.settle(new byte[4])).hasMessageContaining("Byte 1");
    }

    @Test
    void anUnansweredWriteThatWasSeenMustStay() {
        expected.sent(write);
        expected.settle(new byte[] {0, 7, 8, 0});

        assertThatThrownBy(() -> expected.settle(new byte[4])).hasMessageContaining("Byte 1");
    }

    @Test
    void anUnansweredWriteThatWasMissingMustNotLandLater() {
        expected.sent(write);
        expected.settle(new byte[4]);

        assertThatThrownBy(() -> expected.settle(new byte[] {0, 7, 8, 0})).hasMessageContaining("Byte 1");
    }

    @Test
    void aSectorIsNeverTorn() {
        expected.sent(write);

        assertThatThrownBy(() -> expected.settle(new byte[] {0, 7, 0, 0})).hasMessageContaining("Byte 1");
    }
}
