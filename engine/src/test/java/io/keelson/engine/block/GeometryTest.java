package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class GeometryTest {
    private final Geometry geometry = new Geometry(64);

    @Test
    void aWriteIsCutSoThatWholeChunksGoInRecordsOfTheirOwn() {
        assertThat(cut(1, 127)).containsExactly(126);
        assertThat(cut(60, 130)).containsExactly(4, 64, 2);
        assertThat(cut(64, 400)).containsExactly(256, 64, 16);
    }

    @Test
    void aRangeKeepsItsBlocksAndJoinsWholeChunks() {
        var present = new BitSet();
        present.set(3, 5);
        present.set(64, 193);
        int count = present.cardinality();

        SnapshotRange range = geometry.range(
                512, 1024, present, new int[count], Unpooled.wrappedBuffer(new byte[count * BLOCK_BYTES]));

        assertThat(geometry.presentBlocks(range, 512)).isEqualTo(present);
        assertThat(geometry.writes(range))
                .map(write -> write.firstBlock() + "+" + write.blockCount())
                .containsExactly("515+2", "576+128", "704+1");
    }

    @Test
    void blocksOutsideTheirChunkOrAnyVolumeAreRefused() {
        var small = new Geometry(4);
        assertThat(small.readBatchRegion(Unpooled.copyLong(7, 0b1111, 0b0101)))
                .isEqualTo(new BaseBatch.Region(7, 0b1111, 0b0101));
        for (long[] fields : new long[][] {{-1, 1, 1}, {Blocks.END / 4, 1, 1}, {0, 0b10000, 0}, {0, 0b01, 0b10}}) {
            assertThatIllegalArgumentException().isThrownBy(() -> small.readBatchRegion(Unpooled.copyLong(fields)));
        }
    }

    private List<Integer> cut(long first, long end) {
        var counts = new ArrayList<Integer>();
        for (long block = first; block < end; block += counts.getLast()) {
            counts.add(geometry.nextWriteBlocks(block, end));
        }
        return counts;
    }
}
