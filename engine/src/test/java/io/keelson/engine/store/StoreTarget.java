package io.keelson.engine.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.fuzz.Choices;
import io.keelson.engine.fuzz.Target;
import io.keelson.engine.host.Loop;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;

/// Fills a store as the input says, spoils its files, and opens it again. It opens or is refused, and either way ends
/// up holding no buffer, file or lock. Any other exception would halt the agent, at every start.
abstract class StoreTarget implements Target {
    private static final int MAX_STEPS = 24;
    private static final int SEEDS = 200;

    abstract void spoil(StoreRig rig, Choices choices);

    /// @param rig with the spoiled store open
    abstract void examine(StoreRig rig);

    abstract void refused(IOException cause);

    @Override
    public final void check(byte[] input) {
        var choices = new Choices(input);
        StoreRig rig = StoreRig.opened(1);
        for (int left = choices.below(MAX_STEPS); left > 0; left--) {
            step(rig, choices);
        }
        rig.await(rig.store.log()::whenDrained);
        rig.cutPower();
        spoil(rig, choices);

        rig.boot();
        if (opens(rig)) {
            examine(rig);
            rig.close();
        }
        assertThat(rig.loop.allocator().live()).as("buffers leaked").isZero();
        assertThat(rig.mounted.openFiles()).as("files left open").isZero();
        assertThat(rig.disk.locked(StoreRig.DIRECTORY)).as("locked").isFalse();
    }

    @Override
    public final List<byte[]> seeds() {
        var random = new SplittableRandom(0);
        var seeds = new ArrayList<byte[]>();
        while (seeds.size() < SEEDS) {
            seeds.add(new byte[96]);
            random.nextBytes(seeds.getLast());
        }
        return seeds;
    }

    /// Whatever the store has made, so that a new kind of file is fuzzed too.
    static List<String> filesOf(StoreRig rig) {
        return rig.disk.files(StoreRig.DIRECTORY).stream()
                .filter(path -> rig.disk.content(path).length > 0)
                .toList();
    }

    private static void step(StoreRig rig, Choices choices) {
        int first = choices.below(StoreRig.BLOCKS);
        int count = 1 + choices.below(Math.min(4, StoreRig.BLOCKS - first));
        switch (choices.below(8)) {
            case 0 -> rig.checkpoint();
            case 1 -> rig.zero(first, count);
            case 2 -> rig.write(first / 4 * 4, 4);
            case 3 -> rig.write(first, count);
            case 4 -> mark(rig, first);
            case 5 -> {
                rig.await(rig.store.log()::whenDrained);
                rig.store.log().commit(rig.store.log().head());
                rig.scheduler.runFor(Duration.ofMillis(100));
            }
            default -> rig.writeAndDrain(first, count);
        }
    }

    private static void mark(StoreRig rig, int choice) {
        switch (choice % 3) {
            case 0 -> {
                rig.epoch++;
                rig.append(new Change.EpochStart(), 0);
            }
            case 1 -> rig.append(new Change.Take(rig.log.size() + 1L, 0, StoreRig.BLOCKS * Blocks.BLOCK_BYTES), 0);
            default -> rig.append(new Change.Drop(choice / 3), 0);
        }
    }

    private boolean opens(StoreRig rig) {
        Loop.DiskWork<Store> open = () -> rig.stores.open(StoreRig.NAME, StoreRig.STORE_ID);
        Optional<Store> opened =
                rig.awaitValue(done -> rig.loop.offload(open, store -> done.accept(Optional.of(store)), cause -> {
                    refused(cause);
                    done.accept(Optional.empty());
                }));
        opened.ifPresent(rig::start);
        return opened.isPresent();
    }
}
