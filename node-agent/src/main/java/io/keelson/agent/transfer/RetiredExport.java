package io.keelson.agent.transfer;

import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.host.Disk;
import io.keelson.engine.host.Loop;
import io.keelson.engine.replica.Replica;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.offline.ClosedStore;
import io.keelson.transfer.Frame;
import io.keelson.transfer.ImageSegment;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Reads a retired replica's store as it lies (P5). It holds the owner lock until its last read has ended (P7), so
/// an order to delete the store waits for it.
final class RetiredExport implements TransferSession.Export {
    private static final String OFFLINE = " On its node, keelson-agent image --allow-damage gets what is left";

    private final Replica replica;
    private final DiskStores stores;
    private final TransferSession session;
    private @Nullable Opening opening;
    private int pending;

    private record Opening(ClosedStore store, BlockView view, Frame answer) {}

    private RetiredExport(Replica replica, DiskStores stores, TransferSession session) {
        this.replica = replica;
        this.stores = stores;
        this.session = session;
    }

    static void begin(Grant grant, List<Replica> replicas, TransferSession session) {
        replicas.stream()
                .filter(replica -> replica.name().equals(grant.replica()) && replica.isAtRest())
                .findFirst()
                .flatMap(replica -> replica.disk().stores().map(disk -> new RetiredExport(replica, disk, session)))
                .ifPresentOrElse(
                        export -> export.open(grant.includeUncommitted(), session.begin(export)),
                        () -> session.refuse("it has no retired store of that name on a disk in use", false));
    }

    private void open(boolean includeUncommitted, TransferSession.Answer answer) {
        String volumeId = replica.authority().volumeId();
        offload(() -> inspect(stores.openClosed(volumeId, replica.name()), includeUncommitted), opened -> {
            opening = opened;
            if (opened.answer instanceof Frame.Refused(var reason, var lasting)) {
                session.refuse(reason, lasting);
            } else {
                answer.send(opened.answer);
            }
        });
    }

    private static Opening inspect(ClosedStore store, boolean includeUncommitted) throws IOException {
        try {
            var image = StoreImage.ofVolume(store, includeUncommitted);
            Optional<Frame> refusal = image.doubt().map(doubt -> new Frame.Refused(doubt + "." + OFFLINE, true));
            return new Opening(store, image.view(), refusal.orElseGet(image::opened));
        } catch (IOException failure) {
            store.close();
            throw failure;
        }
    }

    @Override
    public void read(long firstBlock, TransferSession.Answer answer) throws ProtocolException {
        if (opening == null) {
            throw new ProtocolException("a read came before the greeting was answered");
        }
        BlockView view = opening.view;
        offload(() -> view.read(firstBlock, firstBlock + ImageSegment.BLOCKS), reading -> {
            SnapshotRange range = reading.range();
            if (reading.damaged().isEmpty()) {
                answer.send(firstBlock, range, view.geometry());
            } else {
                long offset = Integer.toUnsignedLong(reading.damaged().first()) * ImageSegment.BLOCK_BYTES;
                session.refuse("the block at byte " + offset + " fails its checksum." + OFFLINE, true);
            }
            range.batch().data().release();
        });
    }

    private <T> void offload(Loop.DiskWork<T> work, Consumer<T> done) {
        pending++;
        stores.scheduler().offload(work, done.andThen(_ -> workEnded()), this::workFailed);
    }

    private void workFailed(IOException failure) {
        session.refuse(String.valueOf(failure.getMessage()), !(failure instanceof Disk.LockRefusedException));
        workEnded();
    }

    private void workEnded() {
        pending--;
        closeWhenOver();
    }

    @Override
    public void end() {
        closeWhenOver();
    }

    private void closeWhenOver() {
        if (session.isActive() || pending > 0 || opening == null) {
            return;
        }
        ClosedStore store = opening.store;
        opening = null;
        // While it was locked, the store could not be given a later authority (A9).
        Runnable catchUp = () -> replica.update(replica.authority());
        Loop.DiskWork<Boolean> close = () -> {
            store.close();
            return true;
        };
        stores.scheduler().offload(close, _ -> catchUp.run(), _ -> catchUp.run());
    }
}
