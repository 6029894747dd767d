package io.keelson.agent.transport;

import io.keelson.agent.linux.Buffers;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.OpenSslContextOption;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProtocols;
import io.netty.handler.ssl.SslProvider;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.function.Predicate;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.X509TrustManager;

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
        dialing = build(
                SslContextBuilder.forClient()
                        .keyManager(key.privateKey(), key.certificate())
                        .endpointIdentificationAlgorithm(null),
                isKnown);
        accepting = build(
                SslContextBuilder.forServer(key.privateKey(), key.certificate()).clientAuth(ClientAuth.REQUIRE),
                isKnown);
    }

    /// The engine of a handler, unlike a bare one, takes partial records and output buffers of any size. The caller
    /// releases it.
    SSLEngine newEngine(boolean dials) {
        return (dials ? dialing : accepting).newHandler(Buffers.POOL).engine();
    }

    private static SslContext build(SslContextBuilder builder, Predicate<String> isKnown) {
        try {
            return builder.sslProvider(SslProvider.OPENSSL)
                    .protocols(SslProtocols.TLS_v1_3)
                    .option(OpenSslContextOption.USE_TASKS, false)
                    .trustManager(new KnownKeys(isKnown))
                    .build();
        } catch (SSLException e) {
            throw new IllegalStateException("cannot set up TLS with this node's key", e);
        }
    }

    private record KnownKeys(Predicate<String> isKnown) implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            String fingerprint = NodeKey.fingerprintOf(chain[0]);
            if (!isKnown.test(fingerprint)) {
                throw new CertificateException("no StorageNode has the key " + fingerprint);
            }
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            checkClientTrusted(chain, authType);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
