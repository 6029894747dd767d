package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Position;
import io.keelson.engine.block.Snapshot;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/// A store answers as a value or later, and never from within the call.
class CallbackTest {
    private final StoreRig rig = StoreRig.opened(1);

    @Test
    void whatIsAtHandIsStillAnsweredLater() {
        rig.writeAndDrain(0, 1);
        Store store = rig.store;
        var unknown = new Position(9, 9);

        assertLater(done -> store.reads().read(0, 1, 1, _ -> done.run()));
        assertLater(done -> store.log().readRecords(0, 1, BLOCK_BYTES, _ -> done.run()));
        assertLater(store.log()::whenDrained);
        assertLater(done -> store.log().whenApplied(0, done));
        assertLater(done -> store.update(same -> same, done));
        assertLater(done -> store.repair().inspect(unknown, Snapshot.LIVE, 0, 1, false, _ -> done.run()));
        assertLater(done ->
                store.repair().mend(unknown, Snapshot.LIVE, store.geometry().emptyCopy(0, true), _ -> done.run()));
        assertLater(store::close);

        assertThat(rig.loop.allocator().live()).isZero();
    }

    @Test
    void aCachedReadIsAValue() {
        rig.writeAndDrain(0, StoreRig.BLOCKS / 8);
        var answers = new ArrayList<Optional<ByteBuf>>();

        ByteBuf cached = requireNonNull(rig.store.reads().readNowOrLater(0, 1, 1, answers::add));
        rig.close();

        assertThat(StoreRig.values(cached, 0, 1)).containsOnly(1);
        assertThat(answers).isEmpty();
        assertThat(cached.release()).isTrue();
    }

    @Test
    void aStoreThatClosesFirstDropsTheAnswerAndItsData() {
        rig.writeAndDrain(0, 1);
        var answers = new ArrayList<Object>();

        rig.store.reads().read(0, 1, 1, answers::add);
        rig.store.log().readRecords(0, 1, BLOCK_BYTES, answers::add);
        rig.close();

        assertThat(answers).isEmpty();
        assertThat(rig.loop.allocator().live()).isZero();
    }

    private void assertLater(Consumer<Runnable> call) {
        var answered = new AtomicBoolean();
        call.accept(() -> answered.set(true));
        assertThat(answered).isFalse();
        assertThat(rig.runUntil(StoreRig.PATIENCE, answered::get)).isTrue();
    }
}
