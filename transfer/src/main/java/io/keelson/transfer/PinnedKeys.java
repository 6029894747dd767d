package io.keelson.transfer;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import java.util.function.Predicate;
import javax.net.ssl.X509TrustManager;

/// Trusts a certificate for its public key alone.
///
/// @param isKnown judges a fingerprint
public record PinnedKeys(Predicate<String> isKnown) implements X509TrustManager {
    /// `sha256:` and the hex digest of the public key's X.509 encoding.
    public static String fingerprintOf(Certificate certificate) {
        try {
            byte[] key = certificate.getPublicKey().getEncoded();
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(key);
            return "sha256:" + HexFormat.of().formatHex(digest);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        String fingerprint = fingerprintOf(chain[0]);
        if (!isKnown.test(fingerprint)) {
            throw new CertificateException("the key " + fingerprint + " is not one that was expected");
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
