package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.host.DiskFile.PAGE_BYTES;
import static io.keelson.engine.store.StoreRig.DIRECTORY;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.StoreState;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Encoding;
import io.keelson.engine.block.LostBlocks;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.simulation.fake.FakeDisk.Operation;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.rebuild.BaseSource;
import io.keelson.engine.store.wal.GroupHeader;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/// What a store makes of bytes that are not what it wrote (A6, R12).
class DamageTest {
    /// A group that holds one block.
    private static final int GROUP_BYTES = 2 * PAGE_BYTES;

    private final StoreRig rig = StoreRig.opened(1);

    @ParameterizedTest
    @ValueSource(ints = {0, 30, 60, 3000})
    void damageInTheLastGroupIsATornTailAndIsRemembered(int offset) {
        IntStream.range(0, 3).forEach(block -> rig.writeAndDrain(block, 1));
        rig.disk.flipBit(rig.segments().getFirst(), 2 * GROUP_BYTES + offset);

        rig.reopen();
        assertThat(rig.store.log().head().lsn()).isEqualTo(2);
        rig.assertContent(2);
        rig.log.removeLast();
        rig.writeAndDrain(5, 1);
        rig.reopen();

        assertThat(rig.store.superblock().tornTail()).isTrue();
        rig.assertContent(3);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 30, 60, 3000})
    void damageBeforeTheLastGroupIsNoTornTail(int offset) {
        IntStream.range(0, 3).forEach(block -> rig.writeAndDrain(block, 1));
        rig.disk.flipBit(rig.segments().getFirst(), GROUP_BYTES + offset);

        assertThat(refusalAfterRestart()).isEqualTo(StoreState.DAMAGED);
    }

    @Test
    void aMissingSegmentIsDamage() {
        IntStream.range(0, 20).forEach(block -> rig.writeAndDrain(block, 1));
        String second = rig.segments().get(1);
        rig.disk.overwrite(second, 0, new byte[rig.settings.segmentBytes()]);

        assertThat(refusalAfterRestart()).isEqualTo(StoreState.DAMAGED);
    }

    @Test
    void theOldGroupsOfARecycledSegmentAreNeitherRecordsNorATornTail() {
        IntStream.range(0, 20).forEach(block -> rig.writeAndDrain(block, 1));
        rig.checkpoint();
        rig.scheduler.runFor(Duration.ofSeconds(10));
        assertThat(rig.segments()).isEmpty();

        rig.writeAndDrain(0, 1);
        byte[] recycled = rig.disk.content(rig.segments().getFirst());
        assertThat(ByteBuffer.wrap(recycled).getLong(GROUP_BYTES))
                .as("an old group follows the new one")
                .isEqualTo(rig.store.superblock().salt());
        rig.reopen();

        assertThat(rig.store.log().head().lsn()).isEqualTo(21);
        assertThat(rig.store.superblock().tornTail()).isFalse();
        rig.assertContent(21);
    }

    @Test
    void userDataThatLooksLikeALaterGroupDoesNotTurnATornTailIntoDamage() {
        rig.writeAndDrain(0, 1);
        long salt = rig.store.superblock().salt();
        ByteBuf lookalike = Unpooled.wrappedBuffer(new byte[2 * BLOCK_BYTES]);
        int dataStart = GroupHeader.BYTES + Encoding.RECORD_HEADER_BYTES + 2 * Integer.BYTES;
        // All is right but the salt, which no client can know.
        new GroupHeader(salt + 1, 0, new GroupHeader.Marks(2, 3, 3, 0), 0, 0).write(lookalike, PAGE_BYTES - dataStart);
        rig.append(Change.Write.of(1, lookalike), Cells.GARBAGE);
        rig.await(rig.store.log()::whenDrained);
        String segment = rig.segments().getFirst();
        assertThat(GroupHeader.read(
                        Unpooled.wrappedBuffer(rig.disk.content(segment)), GROUP_BYTES + PAGE_BYTES, salt + 1, 0))
                .as("the lookalike lies where a header would")
                .isNotNull();
        rig.disk.flipBit(segment, GROUP_BYTES);

        rig.reopen();

        assertThat(rig.store.log().head().lsn()).isEqualTo(1);
        assertThat(rig.store.superblock().tornTail()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"data", "checksums"})
    void aRottenBlockIsNeverServedOrCopiedAndAnOverwriteHealsIt(String file) {
        rig.write(0, 3);
        rig.checkpoint();
        rig.disk.flipBit(DIRECTORY + "/" + file, 1);

        IntStream.range(0, 20).forEach(_ -> assertThat(rig.read(0, 3, 1)).isEmpty());
        assertThat(rig.read(1, 2, 1)).isPresent();
        BaseSource view = rig.awaitValue(done ->
                rig.store.rebuild().openBase(1, RebuildProgress.NOTHING, 0, (source, _) -> done.accept(source)));
        boolean marked = rig.awaitValue(done -> view.read(
                1 << 20,
                batch -> done.accept(LostBlocks.isMarked(batch.data(), batch.checksums(), 0)),
                _ -> done.accept(false)));
        assertThat(marked).as("sent as lost, without its bytes").isTrue();

        rig.write(1, 1);
        rig.checkpoint();
        assertThat(rig.read(0, 1, 2)).as("after its chunk was copied on write").isEmpty();

        rig.write(0, 1);
        rig.checkpoint();
        rig.assertContent(3);
    }

    @Test
    void rotInTheSlotsOfALargeWriteIsFoundOnReplay() {
        rig.writeAndDrain(0, 4);
        rig.disk.flipBit(DIRECTORY + "/data", 5000);

        assertThat(refusalAfterRestart()).isEqualTo(StoreState.DAMAGED);
    }

    @Test
    void rotInTheChunkMapIsDamage() {
        rig.write(0, 1);
        rig.checkpoint();
        rig.disk.flipBit(DIRECTORY + "/map", 3);

        assertThat(refusalAfterRestart()).isEqualTo(StoreState.DAMAGED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"superblock", "checkpoint"})
    void rotInEitherCopyOfTheRootLosesNothingAndInBothIsDamage(String file) {
        rig.write(0, 1);
        rig.checkpoint();
        rig.await(done -> rig.store.update(superblock -> superblock.withPromise(7), done));
        for (int copy = 0; copy < 2; copy++) {
            rig.disk.flipBit(DIRECTORY + "/" + file + "." + copy, 12);
            rig.reopen();
            assertThat(rig.store.superblock().promisedEpoch()).isEqualTo(7);
            rig.assertContent(1);
        }

        rig.disk.flipBit(DIRECTORY + "/" + file + ".0", 12);
        rig.disk.flipBit(DIRECTORY + "/" + file + ".1", 12);
        assertThat(refusalAfterRestart()).isEqualTo(StoreState.DAMAGED);
    }

    @ParameterizedTest
    @EnumSource(names = {"WRITE_DURABLY", "SYNC"})
    void aFailedSyncFailsTheStoreAndIsNotRetried(Operation failing) {
        rig.writeAndDrain(0, 1);
        var attempts = new ArrayList<String>();
        rig.disk.observe((operation, path) -> {
            if (operation == failing && attempts.add(path) && attempts.size() == 1) {
                throw new IOException("I/O error");
            }
        });

        rig.write(1, 1);
        rig.store.log().commit(rig.store.log().head());
        rig.store.log().checkpoint(2, _ -> {
            throw new AssertionError("the checkpoint was reported as durable");
        });
        rig.scheduler.runFor(Duration.ofMinutes(1));

        assertThat(attempts).hasSize(1);
        assertThat(rig.failures)
                .singleElement()
                .extracting(StoreException::stateAfter)
                .isEqualTo(StoreState.FAILED);
        rig.close();
        assertThat(rig.loop.allocator().live()).isZero();
    }

    @Test
    void aPromiseThatShowsAfterAFailedSyncIsMadeDurableBeforeItIsUsed() {
        int shown = 0;
        for (int seed = 0; seed < 100; seed++) {
            StoreRig failing = StoreRig.opened(seed);
            failing.disk.observe((operation, _) -> {
                if (operation == Operation.SYNC && failing.failures.isEmpty()) {
                    throw new IOException("I/O error");
                }
            });
            failing.store.update(superblock -> superblock.withPromise(7), () -> {});
            failing.runUntil(Duration.ofSeconds(1), () -> !failing.failures.isEmpty());
            failing.close();
            failing.open();
            long promised = failing.store.superblock().promisedEpoch();
            shown += promised == 7 ? 1 : 0;

            failing.reopen();
            assertThat(failing.store.superblock().promisedEpoch()).isEqualTo(promised);
        }
        assertThat(shown).isPositive();
    }

    private StoreState refusalAfterRestart() {
        rig.cutPower();
        rig.boot();
        StoreState state = rig.refusal();
        assertThat(rig.mounted.openFiles()).as("files left open").isZero();
        assertThat(rig.disk.locked(DIRECTORY)).as("locked").isFalse();
        return state;
    }
}
