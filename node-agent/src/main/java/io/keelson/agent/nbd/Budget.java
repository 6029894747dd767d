package io.keelson.agent.nbd;

import io.keelson.agent.attachment.BlockDevice;
import io.keelson.agent.host.Loop;
import java.util.ArrayList;
import java.util.List;

/// Bounds the requests in flight: those that are read and whose reply the socket has not yet taken.
///
/// Stuck clients and volumes without a quorum can hold their part for ever, so the others have two ways past a full
/// budget: a small reserve each, and a higher limit for a connection's only request.
final class Budget {
    static final int AGENT_BYTES = 64 << 20;
    static final int AGENT_BYTES_FOR_ONLY_REQUEST = 128 << 20;
    static final int CONNECTION_BYTES = BlockDevice.MAX_TRANSFER_BYTES;
    static final int CONNECTION_REQUESTS = 256;
    static final int RESERVED_BYTES = 2 << 20;

    private final Loop loop;
    /// Refused accounts with nothing in flight. Any other is woken when one of its own requests ends.
    private final List<Account> starved = new ArrayList<>();

    private long agentBytes;

    Budget(Loop loop) {
        this.loop = loop;
    }

    /// @param retry is run, later, when a refused request may fit
    Account open(Runnable retry) {
        return new Account(retry);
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
            if (fits(cost)) {
                requests++;
                bytes += cost;
                agentBytes += cost;
                return true;
            }
            if (isIdle() && !refused) {
                starved.add(this);
            }
            refused = true;
            return false;
        }

        void release(int finishedRequests, int cost) {
            requests -= finishedRequests;
            bytes -= cost;
            agentBytes -= cost;
            wake();
            starved.forEach(Account::wake);
            starved.clear();
        }

        boolean isIdle() {
            return requests == 0;
        }

        void close() {
            starved.remove(this);
        }

        private boolean fits(int cost) {
            if (requests == CONNECTION_REQUESTS || bytes + cost > CONNECTION_BYTES) {
                return false;
            }
            return bytes + cost <= RESERVED_BYTES
                    || agentBytes + cost <= (isIdle() ? AGENT_BYTES_FOR_ONLY_REQUEST : AGENT_BYTES);
        }

        private void wake() {
            if (refused) {
                refused = false;
                loop.soon(retry);
            }
        }
    }
}
