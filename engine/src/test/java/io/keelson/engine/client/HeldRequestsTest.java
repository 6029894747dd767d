package io.keelson.engine.client;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.block.Allocation;
import io.keelson.engine.wire.Operation;
import io.keelson.engine.wire.Outcome;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class HeldRequestsTest {
    @Test
    void anAnswerOfTheWrongKindOrLengthIsRefusedAndTheReadIsKept() {
        var held = new HeldRequests(1 << 20);
        var answers = new ArrayList<Object>();
        held.add(new Piece(new Operation.Read(0, 2), answers::add, answers::add));
        long id = held.takeForSending().id;
        var whole = new Outcome.Data(Unpooled.wrappedBuffer(new byte[2 * BLOCK_BYTES]));

        assertThat(held.answer(id, new Outcome.Described(new Allocation(List.of(2)))))
                .isFalse();
        assertThat(held.answer(id, new Outcome.Data(Unpooled.wrappedBuffer(new byte[BLOCK_BYTES]))))
                .isFalse();
        assertThat(held.answer(id, whole)).isTrue();

        assertThat(answers).containsExactly(whole);
    }
}
