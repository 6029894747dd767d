package io.keelson.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class SelfSignedKeyTest {
    /// What an agent of 0.2.0 signed, up to its public key.
    private static final String RELEASED = "3081c5a003020102020101300a06082a8648ce3d040302"
            + "30183116301406035504030c0d6b65656c736f6e2d6167656e74"
            + "3020170d3730303130313030303030305a180f39393939313233313233353935395a"
            + "30183116301406035504030c0d6b65656c736f6e2d6167656e74";

    private final X509Certificate certificate =
            SelfSignedKey.create("keelson-agent").certificate();

    @Test
    void theCertificateIsSignedByItsOwnKey() {
        assertThatNoException().isThrownBy(() -> certificate.verify(certificate.getPublicKey()));
    }

    @Test
    void anAgentsCertificateHasTheReleasedForm() throws CertificateException {
        HexFormat hex = HexFormat.of();

        assertThat(hex.formatHex(certificate.getTBSCertificate()))
                .isEqualTo(RELEASED + hex.formatHex(certificate.getPublicKey().getEncoded()));
    }
}
