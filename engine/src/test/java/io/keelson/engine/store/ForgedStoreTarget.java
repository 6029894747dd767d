package io.keelson.engine.store;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.fuzz.Choices;
import io.keelson.engine.store.checkpoint.ChangedRanges;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.wal.GroupHeader;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/// Changes a store's files and makes their checksums right again, as bad memory or a bug would. The content is then
/// anybody's guess, but opening and reading must not harm the agent.
public final class ForgedStoreTarget extends StoreTarget {
    private static final int MAX_EDITS = 4;
    private static final int SEAL_BYTES = 8;

    @Override
    void spoil(StoreRig rig, Choices choices) {
        for (int left = MAX_EDITS; left > 0 && choices.hasMore(); left--) {
            String file = choices.of(filesOf(rig));
            ByteBuf content = contentOf(rig, file);
            if (isSealed(content)) {
                edit(content, Integer.BYTES, SEAL_BYTES + content.getInt(Integer.BYTES), choices);
                seal(content);
            } else if (rig.segments().contains(file)) {
                forgeGroup(content, rig.store.superblock().salt(), choices);
            } else {
                forgePage(rig, content, choices);
            }
            rig.disk.overwrite(file, 0, content.array());
        }
    }

    @Override
    void examine(StoreRig rig) {
        long head = rig.store.log().head().lsn();
        assertThat(rig.store.log().settledLsn()).isLessThanOrEqualTo(head);
        rig.store.reads().allocation(0, StoreRig.BLOCKS, head);
        var directory = new StoreDirectory(rig.mounted, StoreRig.DIRECTORY);
        rig.blocking(() -> new ChangedRanges(directory)
                .changedSince(Checkpoint.decode(directory.checkpoint().read()).ranges(), 0));
        var answered = new boolean[1];
        rig.store.reads().read(0, StoreRig.BLOCKS, head, _ -> answered[0] = true);
        assertThat(rig.runUntil(StoreRig.PATIENCE, () -> answered[0] || !rig.failures.isEmpty()))
                .as("a read ends")
                .isTrue();
    }

    @Override
    void refused(IOException cause) {
        assertThat(cause.getMessage()).isNotBlank();
    }

    private static void forgeGroup(ByteBuf segment, long salt, Choices choices) {
        List<Integer> groups = IntStream.iterate(0, at -> at < segment.capacity(), at -> at + PAGE_BYTES)
                .filter(at -> segment.getLong(at) == salt)
                .boxed()
                .toList();
        if (groups.isEmpty()) {
            return;
        }
        int start = choices.of(groups);
        int body = start + GroupHeader.BYTES;
        // A header ends with the length of the body, its checksum, and its own.
        edit(segment, start, body + Math.clamp(segment.getInt(body - 12), 0, segment.capacity() - body), choices);
        segment.setInt(body - 8, checksum(segment, body, segment.getInt(body - 12)));
        segment.setInt(body - 4, checksum(segment, start, GroupHeader.BYTES - 4));
    }

    /// The page's checksum is replaced in whichever sealed file holds it.
    private static void forgePage(StoreRig rig, ByteBuf content, Choices choices) {
        int start = choices.below(Math.ceilDiv(content.capacity(), PAGE_BYTES)) * PAGE_BYTES;
        ByteBuf before = Unpooled.copyInt(checksum(content, start, PAGE_BYTES));
        edit(content, start, Math.min(start + PAGE_BYTES, content.capacity()), choices);
        for (String file : filesOf(rig)) {
            ByteBuf holder = contentOf(rig, file);
            int at = isSealed(holder) ? ByteBufUtil.indexOf(before, holder) : -1;
            if (at >= SEAL_BYTES) {
                seal(holder.setInt(at, checksum(content, start, PAGE_BYTES)));
                rig.disk.overwrite(file, 0, holder.array());
            }
        }
    }

    /// Half of the edits go near the start, where the fields are and not the data.
    private static void edit(ByteBuf content, int start, int end, Choices choices) {
        int at = start + choices.below(choices.below(2) == 0 ? Math.min(end - start, 128) : end - start);
        content.setBytes(at, choices.bytes(Math.min(1 + choices.below(8), end - at)));
    }

    private static boolean isSealed(ByteBuf content) {
        if (content.capacity() < SEAL_BYTES) {
            return false;
        }
        int length = content.getInt(Integer.BYTES);
        return length > 0 && length <= content.capacity() - SEAL_BYTES && content.getInt(0) == sealOf(content);
    }

    private static void seal(ByteBuf content) {
        content.setInt(0, sealOf(content));
    }

    private static int sealOf(ByteBuf content) {
        return checksum(content, Integer.BYTES, Integer.BYTES + content.getInt(Integer.BYTES));
    }

    private static int checksum(ByteBuf content, int start, int length) {
        return Blocks.checksum(content.nioBuffer(start, Math.clamp(length, 0, content.capacity() - start)));
    }

    private static ByteBuf contentOf(StoreRig rig, String file) {
        return Unpooled.wrappedBuffer(rig.disk.content(file));
    }
}
