package io.keelson.agent.linux;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Memory reclaim may write to a device that this process serves, and must not do so on behalf of this process.
public final class IoFlusher {
    private static final Logger LOG = LoggerFactory.getLogger(IoFlusher.class);
    private static final int PR_SET_IO_FLUSHER = 57;

    private IoFlusher() {}

    /// Covers the calling thread, and the threads and programs that it starts from now on.
    public static void declare() {
        long result = Syscall.PRCTL.call(PR_SET_IO_FLUSHER, 1, 0, 0);
        if (result < 0) {
            LOG.warn(
                    "Cannot set PR_SET_IO_FLUSHER, which takes CAP_SYS_RESOURCE: {}. Volumes may stall when this node runs out of memory.",
                    Syscall.errorText(result));
        }
    }
}
