package io.keelson.engine.store;

import io.keelson.engine.host.Turns;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.format.MirroredFile;
import io.keelson.engine.store.format.Superblock;
import io.netty.buffer.ByteBuf;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/// An open store's superblock, which is written by one caller at a time.
final class SuperblockKeeper {
    private final StoreWork work;
    private final MirroredFile file;
    private final Turns turns = new Turns();
    private Superblock durable;

    SuperblockKeeper(StoreWork work, MirroredFile file, Superblock opened) {
        this.work = work;
        this.file = file;
        this.durable = opened;
    }

    Superblock durable() {
        return durable;
    }

    void update(UnaryOperator<Superblock> change, Runnable done) {
        turns.add(() -> {
            Superblock next = change.apply(durable);
            Runnable written = () -> {
                durable = next;
                turns.next();
                done.run();
            };
            if (next.equals(durable)) {
                work.soon(written);
            } else {
                work.run(() -> file.write(next.encode()), written);
            }
        });
    }

    /// Rewrites the file if the disk no longer has it right, and tells whether it had to.
    void scrub(Consumer<Boolean> done) {
        turns.add(() -> {
            ByteBuf content = durable.encode();
            work.compute(() -> file.repair(content), rewritten -> {
                turns.next();
                done.accept(rewritten);
            });
        });
    }
}
