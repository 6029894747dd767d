package io.keelson.engine.flow;

import io.keelson.engine.host.Loop;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntSupplier;

/// Limits how many rebuilds or restores run at once. The least redundant volume goes first.
public final class JobQueue {
    private final Loop loop;
    private final List<Ticket> waiting = new ArrayList<>();
    private int free;

    public JobQueue(Loop loop, int limit) {
        this.loop = loop;
        this.free = limit;
    }

    public final class Ticket {
        private final IntSupplier copiesInSync;
        private final Runnable start;
        private boolean running;

        private Ticket(IntSupplier copiesInSync, Runnable start) {
            this.copiesInSync = copiesInSync;
            this.start = start;
        }

        /// Gives up the place, whether in the queue or among those running.
        public void close() {
            waiting.remove(this);
            if (running) {
                running = false;
                free++;
                loop.soon(JobQueue.this::admit);
            }
        }
    }

    public Ticket join(IntSupplier copiesInSync, Runnable start) {
        var ticket = new Ticket(copiesInSync, start);
        waiting.add(ticket);
        loop.soon(this::admit);
        return ticket;
    }

    private void admit() {
        while (free > 0 && !waiting.isEmpty()) {
            Ticket next = Collections.min(waiting, Comparator.comparingInt(ticket -> ticket.copiesInSync.getAsInt()));
            waiting.remove(next);
            free--;
            next.running = true;
            next.start.run();
        }
    }
}
