package io.keelson.cli.base;

import java.io.PrintStream;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/// A bar that counts bytes. It appears with the first progress, and any thread may move it.
public final class Progress implements AutoCloseable {
    private static final int WIDTH = 79;
    private static final int REDRAW_MILLIS = 200;
    private static final long MEBIBYTE = 1 << 20;

    private final String task;
    private final @Nullable PrintStream screen;
    private @Nullable ProgressBar bar;

    Progress(String task, @Nullable PrintStream screen) {
        this.task = task;
        this.screen = screen;
    }

    /// @param ofBytes negative if it is not known
    public synchronized void advanceTo(long doneBytes, long ofBytes) {
        if (screen == null) {
            return;
        }
        if (bar == null) {
            bar = new ProgressBarBuilder()
                    .setTaskName(task)
                    .setInitialMax(ofBytes)
                    .setUnit("Mi", MEBIBYTE)
                    .setStyle(ProgressBarStyle.ASCII)
                    .setUpdateIntervalMillis(REDRAW_MILLIS)
                    .showSpeed()
                    .setConsumer(new DelegatingProgressBarConsumer(line -> screen.print("\r" + line), WIDTH))
                    .build();
        }
        bar.maxHint(ofBytes).stepTo(doneBytes);
    }

    @Override
    public synchronized void close() {
        if (bar != null && screen != null) {
            bar.close();
            bar = null;
            screen.println();
        }
    }
}
