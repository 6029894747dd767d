package io.keelson.engine.store;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.StoreState;
import io.keelson.engine.fuzz.Choices;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.store.format.StoreException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/// Damage never passes for data: a store that opens has its whole log or says that it lost the tail, and each block
/// is right or is refused. Each file gets one run of damage, of up to a page: noise, zeros, or a write gone astray.
public final class DamagedStoreTarget extends StoreTarget {
    @Override
    void spoil(StoreRig rig, Choices choices) {
        List<String> files = new ArrayList<>(filesOf(rig));
        while (choices.hasMore() && !files.isEmpty()) {
            String file = files.remove(choices.below(files.size()));
            byte[] content = rig.disk.content(file);
            int page = choices.below(Math.ceilDiv(content.length, PAGE_BYTES)) * PAGE_BYTES;
            int room = Math.min(PAGE_BYTES, content.length - page);
            int within = choices.below(room);
            // The noise comes from a seed, or the fuzzer would learn to write the right checksum.
            var noise = new byte[1 + choices.below(room - within)];
            new SplittableRandom(choices.below(256)).nextBytes(noise);
            switch (choices.below(4)) {
                case 0 -> rig.disk.flipBit(file, page + within);
                case 1 -> rig.disk.overwrite(file, page + within, noise);
                case 2 -> rig.disk.overwrite(file, page, new byte[room]);
                default -> rig.disk.overwrite(file, page, Arrays.copyOf(content, room));
            }
        }
    }

    @Override
    void examine(StoreRig rig) {
        long head = rig.store.log().head().lsn();
        if (!rig.store.superblock().tornTail()) {
            assertThat(head).as("the head of a log that claims to be whole").isEqualTo(rig.log.size());
        }
        int[] expected = rig.expected(head);
        for (int block = 0; block < StoreRig.BLOCKS; block++) {
            Span cells = Span.ofBlocks(block, 1);
            rig.read(block, 1, head)
                    .ifPresent(values -> assertThat(values)
                            .as("%s", cells)
                            .isEqualTo(Arrays.copyOfRange(expected, cells.first(), cells.end())));
        }
    }

    @Override
    void refused(IOException cause) {
        assertThat(StoreException.stateAfter(cause)).as("%s", cause).isEqualTo(StoreState.DAMAGED);
    }
}
