package io.keelson.engine.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.authority.Position;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryTest {
    @Test
    void twoLogsShareTheLastPositionOfTheirLatestCommonEpoch() {
        var primary = new History(3, List.of(new Position(1, 5), new Position(2, 9), new Position(4, 12)));

        assertThat(primary.sharedWith(new History(4, List.of(new Position(1, 7), new Position(3, 8)))))
                .contains(new Position(1, 5));
        assertThat(primary.sharedWith(History.at(new Position(1, 2)))).isEmpty();
    }

    @Test
    void aHistoryThatIsOutOfOrderIsMalformed() {
        ByteBuf bytes = Unpooled.buffer();
        History.write(bytes, new History(5, List.of(new Position(1, 10), new Position(2, 6))));

        assertThatThrownBy(() -> History.read(bytes)).hasMessageContaining("out of order");
    }
}
