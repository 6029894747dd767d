package io.keelson.agent.nbd;

import io.keelson.agent.attachment.BlockDevice;
import io.keelson.agent.host.Loop;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/// Bounds the requests in flight: those that are read and whose reply the socket has not yet taken.
final class Budget {
    static final int AGENT_BYTES = 64 << 20;
    static final int CONNECTION_BYTES = BlockDevice.MAX_TRANSFER_BYTES;
    static final int CONNECTION_REQUESTS = 256;
    /// What a connection may always have, so that stuck clients and volumes without a quorum cannot stop it.
    static final int RESERVED_BYTES = 2 << 20;

    private final Loop loop;
    /// Those that wait for the agent's bytes get them in turn, so small requests cannot starve a large one.
    private final SequencedSet<Account> waiting = new LinkedHashSet<>();

    private long agentBytes;

    Budget(Loop loop) {
        this.loop = loop;
    }

    /// @param retry is run, later, when a refused request may fit
    Account open(Runnable retry) {
        return new Account(retry);
    }

    private void wakeFirstWaiting() {
        if (!waiting.isEmpty()) {
            waiting.getFirst().wake();
        }
    }

    /// One connection's share.
    final class Account {
        private final Runnable retry;
        private int requests;
        private int bytes;
        private boolean refused;

        private Account(Runnable retry) {
            this.retry = retry;
        }

        boolean tryAdmit(int cost) {
            refused = !fits(cost);
            if (!refused) {
                requests++;
                bytes += cost;
                agentBytes += cost;
                stopWaiting();
            }
            return !refused;
        }

        void release(int finishedRequests, int cost) {
            requests -= finishedRequests;
            bytes -= cost;
            agentBytes -= cost;
            wake();
            wakeFirstWaiting();
        }

        boolean isIdle() {
            return requests == 0;
        }

        void stopWaiting() {
            if (!waiting.isEmpty() && waiting.remove(this)) {
                wakeFirstWaiting();
            }
        }

        private boolean fits(int cost) {
            if (requests == CONNECTION_REQUESTS || bytes + cost > CONNECTION_BYTES) {
                return false;
            }
            boolean itsTurn = waiting.isEmpty() || waiting.getFirst().equals(this);
            if (bytes + cost <= RESERVED_BYTES || (itsTurn && agentBytes + cost <= AGENT_BYTES)) {
                return true;
            }
            waiting.add(this);
            return false;
        }

        private void wake() {
            if (refused) {
                refused = false;
                loop.soon(retry);
            }
        }
    }
}
