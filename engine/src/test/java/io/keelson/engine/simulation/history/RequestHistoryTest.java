package io.keelson.engine.simulation.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.simulation.history.Cells.Span;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class RequestHistoryTest {
    private static final Span CELL = new Span(0, 1);

    private final Cells cells = new Cells(1, new SplittableRandom(1));
    private final RequestHistory history = new RequestHistory(cells);
    private final RequestHistory.Run run = history.startRun(0);

    @Test
    void overlappingWritesMayLandInEitherOrder() {
        Request first = run.write(CELL);
        Request second = run.write(CELL);
        run.answer(first);
        run.answer(second);
        run.answer(run.read(CELL), first.value(0));

        assertThat(history.violation()).isEmpty();
    }

    @Test
    void anAcknowledgedWriteMustShow() {
        run.answer(run.write(CELL));
        run.answer(run.read(CELL), Cells.ZEROS);

        assertThat(history.violation()).get().asString().contains("read 0");
    }

    @Test
    void aWriteTakesEffectOnce() {
        Request first = run.write(CELL);
        Request second = run.write(CELL);
        for (Request seen : List.of(first, second, first)) {
            assertThat(history.violation()).isEmpty();
            run.answer(run.read(CELL), seen.value(0));
        }

        assertThat(history.violation()).isPresent();
    }

    @Test
    void onlyASupersededAttachmentMayReadStaleData() {
        RequestHistory.Run successor = history.startRun(1);
        successor.answer(successor.write(CELL));
        run.answer(run.read(CELL), Cells.ZEROS);
        assertThat(history.violation()).isEmpty();

        successor.answer(successor.read(CELL), Cells.ZEROS);
        assertThat(history.violation()).isPresent();
    }

    @Test
    void anUnansweredWriteCannotLandAfterItsSuccessorHasLooked() {
        Request lost = run.write(CELL);
        RequestHistory.Run successor = history.startRun(1);
        successor.answer(successor.read(CELL), Cells.ZEROS);
        successor.answer(successor.read(CELL), lost.value(0));

        assertThat(history.violation()).isPresent();
    }

    @Test
    void aCellWithOneWrongBitHoldsNoValue() {
        ByteBuf block = Unpooled.buffer(4096);
        cells.fill(block, cells.all(), 7);
        block.array()[4095] ^= 1;

        assertThat(cells.values(block.array(), cells.all())).containsExactly(7, 7, Cells.GARBAGE);
    }
}
