package io.keelson.engine.store.wal;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.format.SealedFile;
import io.keelson.engine.store.format.StoreDirectory;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import org.slf4j.LoggerFactory;

/// How far the WAL went a moment ago, kept outside it. A log cannot tell its own end from a lost one.
///
/// It is written after the groups that it counts and never synced. So it may be behind or torn, and is never ahead.
///
/// @param lastLsn where the log ended with those groups
public record WalMark(long nextGroup, long lastLsn) {
    private static final WalMark NONE = new WalMark(0, 0);

    public static WalMark read(StoreDirectory directory) {
        return SealedFile.readIfReadable(directory.disk(), directory.walMark())
                .map(bytes -> new WalMark(bytes.readLong(), bytes.readLong()))
                .orElse(NONE);
    }

    /// Writes the mark a little after the WAL has moved, off the path of any request.
    public static final class Writer {
        private static final int DELAY_FACTOR = 5;

        private final StoreWork work;
        private final StoreDirectory directory;
        private final Duration delay;
        private final Alarm alarm;
        private WalMark latest = NONE;
        private boolean writing;

        public Writer(StoreWork work, StoreSettings settings, StoreDirectory directory) {
            this.work = work;
            this.directory = directory;
            this.delay = settings.settleDelay().multipliedBy(DELAY_FACTOR);
            this.alarm = work.alarm(this::writeLatest);
        }

        public void groupWritten(long nextGroup, long durableLsn) {
            latest = new WalMark(nextGroup, durableLsn);
            alarm.set(delay);
        }

        /// Returns what writes the last mark, once no other work is pending.
        public Closeable stop() {
            WalMark last = latest;
            alarm.cancel();
            return () -> write(last);
        }

        private void writeLatest() {
            if (writing) {
                alarm.set(delay);
                return;
            }
            WalMark mark = latest;
            writing = true;
            work.run(() -> write(mark), () -> writing = false);
        }

        private void write(WalMark mark) {
            if (mark.nextGroup <= 0) {
                return;
            }
            try (DiskFile file = directory.disk().create(directory.walMark())) {
                ByteBuf content = Unpooled.buffer().writeLong(mark.nextGroup).writeLong(mark.lastLsn);
                file.write(0, SealedFile.sealed(content));
            } catch (IOException failure) {
                // An older mark is still true, and a disk that is full or failing shows in the WAL itself.
                LoggerFactory.getLogger(WalMark.class).debug("Cannot write {}", directory.walMark(), failure);
            }
        }
    }
}
