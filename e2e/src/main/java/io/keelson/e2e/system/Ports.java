package io.keelson.e2e.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/// Free ports on loopback. They lie below those that Linux gives to outgoing connections, so that a process that
/// restarts finds its port still free.
public final class Ports {
    public static final String LOOPBACK = "127.0.0.1";
    private static final Set<Integer> GIVEN_OUT = ConcurrentHashMap.newKeySet();

    private Ports() {}

    public static int pick() {
        return ThreadLocalRandom.current()
                .ints(1000, 12_000, 32_000)
                .filter(port -> GIVEN_OUT.add(port) && isFree(port))
                .findFirst()
                .orElseThrow(() -> new Failure("Found no free port on " + LOOPBACK + "."));
    }

    public static boolean isListening(int port) {
        try (var _ = new Socket(InetAddress.ofLiteral(LOOPBACK), port)) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public static boolean isFree(int port) {
        try (var _ = new ServerSocket(port, 1, InetAddress.ofLiteral(LOOPBACK))) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
