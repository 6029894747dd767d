package io.keelson.cli.transfer;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.LocalPortForward;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Explanations;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.transfer.PinnedKeys;
import io.keelson.transfer.SelfSignedKey;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProtocols;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/// Reaches an agent, directly or through the API server, and believes only the key in its StorageNode.
final class Dialer {
    /// Made while the first requests to the API server are under way. It never leaves this process.
    private final CompletableFuture<SelfSignedKey> key =
            CompletableFuture.supplyAsync(() -> SelfSignedKey.create("keelson"));

    private final CompletableFuture<SslContext> tls = key.thenApplyAsync(this::context);

    /// The one that worked last comes first.
    private final List<Route.Via> ways;

    private volatile String expectedKey = "";
    private @Nullable KubernetesClient tunnels;

    Dialer(Route.Via via) {
        ways = new ArrayList<>(
                via == Route.Via.AUTO ? List.of(Route.Via.DIRECT, Route.Via.PORT_FORWARD) : List.of(via));
    }

    String fingerprint() {
        return PinnedKeys.fingerprintOf(key.join().certificate());
    }

    /// BoringSSL where it loads, and otherwise the JDK's TLS.
    private SslContext context(SelfSignedKey own) {
        try {
            return SslContextBuilder.forClient()
                    .protocols(SslProtocols.TLS_v1_3)
                    .keyManager(own.privateKey(), own.certificate())
                    .trustManager(new PinnedKeys(fingerprint -> fingerprint.equals(expectedKey)))
                    .endpointIdentificationAlgorithm(null)
                    .build();
        } catch (SSLException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    FrameChannel dial(Cluster cluster, String node, Duration silence) throws RetryableException {
        StorageNode.Spec agent = cluster.find(StorageNode.class, node)
                .orElseThrow(() -> new RetryableException("There is no StorageNode " + node + "."))
                .getSpec();
        expectedKey = agent.fingerprint();
        var failures = new ArrayList<String>();
        for (Route.Via way : List.copyOf(ways)) {
            try {
                FrameChannel channel = way == Route.Via.DIRECT
                        ? connect(node, new InetSocketAddress(agent.address(), agent.port()), silence, () -> {})
                        : forward(cluster, node, agent.port(), silence);
                ways.remove(way);
                ways.addFirst(way);
                return channel;
            } catch (IOException failure) {
                failures.add(way + ": " + failure.getMessage());
            } catch (KubernetesClientException failure) {
                if (ways.size() == 1) {
                    throw failure;
                }
                failures.add(way + ": " + Explanations.of(failure).getMessage());
            }
        }
        throw new RetryableException("The agent on %s, at %s port %d, cannot be reached (%s)."
                .formatted(node, agent.address(), agent.port(), String.join("; ", failures)));
    }

    private FrameChannel forward(Cluster cluster, String node, int port, Duration silence) throws IOException {
        Pod pod = Api.list(cluster.pods("agent").withField("spec.nodeName", node)).stream()
                .filter(found -> !found.isMarkedForDeletion()
                        && "Running".equals(found.getStatus().getPhase()))
                .findFirst()
                .orElseThrow(() -> new IOException("no agent's pod runs on that node"));
        InetAddress loopback = InetAddress.getLoopbackAddress();
        if (tunnels == null) {
            tunnels = cluster.newTunnelClient();
        }
        LocalPortForward tunnel = tunnels.pods().resource(pod).portForward(port, loopback, 0);
        try {
            return connect(node, new InetSocketAddress(loopback, tunnel.getLocalPort()), silence, tunnel);
        } catch (IOException failure) {
            try (tunnel) {
                throw Stream.concat(tunnel.getServerThrowables().stream(), tunnel.getClientThrowables().stream())
                        .findFirst()
                        .map(cause -> new IOException(cause + "; it takes the right pods/portforward", cause))
                        .orElse(failure);
            }
        }
    }

    private FrameChannel connect(String node, InetSocketAddress address, Duration silence, Closeable tunnel)
            throws IOException {
        SSLEngine engine = tls.join().newEngine(UnpooledByteBufAllocator.DEFAULT);
        return new FrameChannel(node, TlsSocket.connect(address, engine, silence), tunnel);
    }
}
