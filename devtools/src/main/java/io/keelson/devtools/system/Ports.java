package io.keelson.devtools.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Free ports on loopback. They lie below those that Linux gives to outgoing connections, so that a process that
/// restarts finds its port still free.
public final class Ports {
    public static final String LOOPBACK = "127.0.0.1";
    private static final int INODE_FIELD = 9;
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

    /// The TCP sockets with these two ports, named as [Daemon#openFiles] names them.
    public static Set<String> socketsBetween(int localPort, int remotePort) {
        return Stream.of("tcp", "tcp6")
                .flatMap(table ->
                        Folders.read(Path.of("/proc/net", table)).orElse("").lines())
                .map(line -> line.strip().split(" +"))
                .filter(fields -> fields[1].endsWith(":%04X".formatted(localPort))
                        && fields[2].endsWith(":%04X".formatted(remotePort)))
                .map(fields -> "socket:[" + fields[INODE_FIELD] + "]")
                .collect(Collectors.toSet());
    }
}
