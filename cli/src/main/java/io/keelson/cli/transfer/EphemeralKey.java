package io.keelson.cli.transfer;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.util.HexFormat;

/// A key that lives only in this process. TLS needs a certificate around it, of which an agent reads only the key.
/// That is written out here, since loading a library for it would take longer than a small transfer does.
record EphemeralKey(PrivateKey privateKey, X509Certificate certificate) {
    private static final int BIT_STRING = 0x03;
    private static final int UTC_TIME = 0x17;
    private static final int GENERALIZED_TIME = 0x18;
    private static final int SEQUENCE = 0x30;
    private static final String SERIAL_ONE = "020101";
    private static final String ECDSA_WITH_SHA256 = "300a06082a8648ce3d040302";
    private static final String NAME_KEELSON = "30123110300e06035504030c076b65656c736f6e";

    static EphemeralKey create() {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            KeyPair pair = generator.generateKeyPair();
            return new EphemeralKey(pair.getPrivate(), (X509Certificate) CertificateFactory.getInstance("X.509")
                    .generateCertificate(new ByteArrayInputStream(certify(pair))));
        } catch (GeneralSecurityException failure) {
            throw new IllegalStateException("every JDK has P-256", failure);
        }
    }

    private static byte[] certify(KeyPair pair) throws GeneralSecurityException {
        HexFormat hex = HexFormat.of();
        byte[] always = der(
                SEQUENCE,
                der(UTC_TIME, "700101000000Z".getBytes(US_ASCII)),
                der(GENERALIZED_TIME, "99991231235959Z".getBytes(US_ASCII)));
        byte[] content = der(
                SEQUENCE,
                hex.parseHex(SERIAL_ONE + ECDSA_WITH_SHA256 + NAME_KEELSON),
                always,
                hex.parseHex(NAME_KEELSON),
                pair.getPublic().getEncoded());
        var signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(pair.getPrivate());
        signature.update(content);
        return der(SEQUENCE, content, hex.parseHex(ECDSA_WITH_SHA256), der(BIT_STRING, new byte[1], signature.sign()));
    }

    /// For less than 64 KiB.
    private static byte[] der(int tag, byte[]... parts) {
        var content = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            content.writeBytes(part);
        }
        var out = new ByteArrayOutputStream();
        out.write(tag);
        if (content.size() > 0xff) {
            out.write(0x82);
            out.write(content.size() >> Byte.SIZE);
        } else if (content.size() > 0x7f) {
            out.write(0x81);
        }
        out.write(content.size());
        out.writeBytes(content.toByteArray());
        return out.toByteArray();
    }
}
