package io.keelson.agent.device;

import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Loads the kernel's nbd module.
final class NbdModule {
    /// The first kernel that keeps a backend identifier, as 100 * major + minor.
    private static final int OLDEST_KERNEL = 514;

    private static final Pattern FILE = Pattern.compile("(?m)^insmod (.*/nbd\\.ko\\S*)");

    private NbdModule() {}

    static NbdControl load() throws IOException {
        String release = System.getProperty("os.version", "");
        Matcher version = Pattern.compile("([0-9]+)\\.([0-9]+)").matcher(release);
        if (version.lookingAt()
                && Integer.parseInt(version.group(1)) * 100 + Integer.parseInt(version.group(2)) < OLDEST_KERNEL) {
            throw new IOException("the nbd driver needs Linux 5.14 or later, and this is " + release);
        }
        try {
            // Most kernels have the node's own modprobe load the module for this, wherever the node keeps it.
            return new NbdControl();
        } catch (IOException _) {
            insert();
            return new NbdControl();
        }
    }

    private static void insert() throws IOException {
        Programs.Result modprobe = Programs.attempt("modprobe", "nbd");
        if (modprobe.status() == 0) {
            return;
        }
        // Debian's modprobe cannot unpack gzip, and BusyBox can.
        Matcher file = FILE.matcher(
                Programs.attempt("modprobe", "--show-depends", "nbd").output());
        if (!file.find() || Programs.attempt("busybox", "insmod", file.group(1)).status() != 0) {
            throw modprobe.failure();
        }
    }
}
