package io.keelson.agent.transport;

import io.keelson.agent.linux.Buffers;
import io.keelson.transfer.PinnedKeys;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.OpenSslContextOption;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProtocols;
import io.netty.handler.ssl.SslProvider;
import java.util.function.Predicate;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;

/// Makes BoringSSL engines for mutual TLS 1.3 that accept known keys only.
final class Tls {
    private final Predicate<String> isKnown;
    private SslContext dialing;
    private SslContext accepting;

    /// @param isKnown judges a fingerprint; it is called on the loop, during a handshake
    Tls(NodeKey key, Predicate<String> isKnown) {
        this.isKnown = isKnown;
        use(key);
    }

    void use(NodeKey key) {
        dialing = build(SslContextBuilder.forClient()
                .keyManager(key.privateKey(), key.certificate())
                .endpointIdentificationAlgorithm(null));
        accepting = build(
                SslContextBuilder.forServer(key.privateKey(), key.certificate()).clientAuth(ClientAuth.REQUIRE));
    }

    /// The engine of a handler, unlike a bare one, takes partial records and output buffers of any size. The caller
    /// releases it.
    SSLEngine newEngine(boolean dials) {
        return (dials ? dialing : accepting).newHandler(Buffers.POOL).engine();
    }

    private SslContext build(SslContextBuilder builder) {
        try {
            return builder.sslProvider(SslProvider.OPENSSL)
                    .protocols(SslProtocols.TLS_v1_3)
                    .option(OpenSslContextOption.USE_TASKS, false)
                    .trustManager(new PinnedKeys(isKnown))
                    .build();
        } catch (SSLException e) {
            throw new IllegalStateException("cannot set up TLS with this node's key", e);
        }
    }
}
