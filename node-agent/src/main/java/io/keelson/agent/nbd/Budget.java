package io.keelson.agent.nbd;

import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.host.Loop;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Bounds an agent's connections, and its requests in flight: those that are read and whose reply the socket has not
/// yet taken.
///
/// Stuck clients and volumes without a quorum can hold their part for ever. So no volume can fill the budget, and the
/// less a connection asks for, the fuller the budget may be.
final class Budget {
    static final int AGENT_CONNECTIONS = 1024;
    static final int VOLUME_CONNECTIONS = 32;
    /// A volume gets this many however many the agent has: a device's, and the one that replaces it.
    static final int ASSURED_CONNECTIONS = 2;

    static final int CONNECTION_BYTES = BlockDevice.MAX_TRANSFER_BYTES;
    static final int CONNECTION_REQUESTS = 256;

    static final int VOLUME_BYTES = 32 << 20;
    static final int AGENT_BYTES = 128 << 20;

    static final int VOLUME_BYTES_FOR_ONLY_REQUEST = 96 << 20;
    static final int AGENT_BYTES_FOR_ONLY_REQUEST = 256 << 20;

    static final int RESERVED_BYTES = 2 << 20;
    static final int AGENT_BYTES_FOR_RESERVES = 384 << 20;

    /// A connection's only request is always admitted if it is this small.
    static final int ASSURED_BYTES = 128 << 10;

    private final Loop loop;
    /// Refused accounts with nothing but writes in flight. Any other is woken when one of its own requests ends.
    private final List<Account> starved = new ArrayList<>();
    private long agentBytes;
    private int agentConnections;

    Budget(Loop loop) {
        this.loop = loop;
    }

    Share newShare() {
        return new Share();
    }

    /// One volume's part.
    final class Share {
        private long volumeBytes;
        private int connections;

        /// Counts a connection, or returns why there can be no more.
        @Nullable
        String admitConnection() {
            if (connections == VOLUME_CONNECTIONS) {
                return "the volume has " + VOLUME_CONNECTIONS + " connections already";
            }
            if (connections >= ASSURED_CONNECTIONS && agentConnections >= AGENT_CONNECTIONS) {
                return "the agent has " + AGENT_CONNECTIONS + " connections already";
            }
            connections++;
            agentConnections++;
            return null;
        }

        void releaseConnection() {
            connections--;
            agentConnections--;
        }

        /// @param retry is run, later, when a refused request may fit
        Account open(Runnable retry) {
            return new Account(this, retry);
        }
    }

    /// One connection's part.
    final class Account {
        private final Share share;
        private final Runnable retry;

        private int requests;
        private int bytes;
        private boolean refused;
        private int refusedCost;
        private boolean refusedWrite;

        /// The part of `requests` and `bytes` that is writes which the volume has not answered. Those may wait for
        /// room on a disk, so they do not count against the connection's reads and trims, which can make some.
        private int writes;
        private int writeBytes;

        private Account(Share share, Runnable retry) {
            this.share = share;
            this.retry = retry;
        }

        /// Comes before its [#release].
        void writeEnded(int cost) {
            writes--;
            writeBytes -= cost;
        }

        boolean tryAdmit(int cost, boolean write) {
            if (fits(cost, write)) {
                count(1, cost);
                if (write) {
                    writes++;
                    writeBytes += cost;
                }
                return true;
            }
            if (requests == writes && !starved.contains(this)) {
                starved.add(this);
            }
            refused = true;
            refusedCost = cost;
            refusedWrite = write;
            return false;
        }

        void release(int finishedRequests, int cost) {
            count(-finishedRequests, -cost);
            wake();
            if (!starved.isEmpty()) {
                starved.removeIf(Account::wakeIfItFits);
            }
        }

        boolean isIdle() {
            return requests == 0;
        }

        void close() {
            starved.remove(this);
        }

        private void count(int moreRequests, int cost) {
            requests += moreRequests;
            bytes += cost;
            share.volumeBytes += cost;
            agentBytes += cost;
        }

        private boolean fits(int cost, boolean write) {
            int counted = write ? requests : requests - writes;
            int wanted = (write ? bytes : bytes - writeBytes) + cost;
            if (counted >= CONNECTION_REQUESTS || wanted > CONNECTION_BYTES) {
                return false;
            }
            return staysWithin(cost, VOLUME_BYTES, AGENT_BYTES)
                    || (wanted <= RESERVED_BYTES && agentBytes + cost <= AGENT_BYTES_FOR_RESERVES)
                    || (counted == 0 && fitsAsOnlyRequest(cost));
        }

        private boolean fitsAsOnlyRequest(int cost) {
            return cost <= ASSURED_BYTES
                    || staysWithin(cost, VOLUME_BYTES_FOR_ONLY_REQUEST, AGENT_BYTES_FOR_ONLY_REQUEST);
        }

        private boolean staysWithin(int cost, int volumeLimit, int agentLimit) {
            return share.volumeBytes + cost <= volumeLimit && agentBytes + cost <= agentLimit;
        }

        private boolean wakeIfItFits() {
            boolean fits = fits(refusedCost, refusedWrite);
            if (fits) {
                wake();
            }
            return fits;
        }

        private void wake() {
            if (refused) {
                refused = false;
                loop.soon(retry);
            }
        }
    }
}
