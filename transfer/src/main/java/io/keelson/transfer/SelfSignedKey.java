package io.keelson.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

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

/// A P-256 key in a certificate that it has signed itself. TLS needs that, and peers read only the key.
///
/// The DER is written out here. BouncyCastle would add 0.2 s to each start, even with an archive of classes.
public record SelfSignedKey(PrivateKey privateKey, X509Certificate certificate) {
    private static final int BIT_STRING = 0x03;
    private static final int UTF8_STRING = 0x0c;
    private static final int UTC_TIME = 0x17;
    private static final int GENERALIZED_TIME = 0x18;
    private static final int SEQUENCE = 0x30;
    private static final int SET = 0x31;
    private static final String VERSION_3_SERIAL_1 = "a003020102020101";
    private static final String ECDSA_WITH_SHA256 = "300a06082a8648ce3d040302";
    private static final String COMMON_NAME = "0603550403";

    public static SelfSignedKey create(String commonName) {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            KeyPair pair = generator.generateKeyPair();
            return new SelfSignedKey(pair.getPrivate(), (X509Certificate) CertificateFactory.getInstance("X.509")
                    .generateCertificate(new ByteArrayInputStream(certify(pair, commonName))));
        } catch (GeneralSecurityException failure) {
            throw new IllegalStateException("every JDK has P-256", failure);
        }
    }

    private static byte[] certify(KeyPair pair, String commonName) throws GeneralSecurityException {
        HexFormat hex = HexFormat.of();
        byte[] attribute = der(SEQUENCE, hex.parseHex(COMMON_NAME), der(UTF8_STRING, commonName.getBytes(UTF_8)));
        byte[] name = der(SEQUENCE, der(SET, attribute));
        byte[] notBefore = der(UTC_TIME, "700101000000Z".getBytes(UTF_8));
        byte[] always = der(SEQUENCE, notBefore, der(GENERALIZED_TIME, "99991231235959Z".getBytes(UTF_8)));
        byte[] key = pair.getPublic().getEncoded();
        byte[] content = der(SEQUENCE, hex.parseHex(VERSION_3_SERIAL_1 + ECDSA_WITH_SHA256), name, always, name, key);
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
