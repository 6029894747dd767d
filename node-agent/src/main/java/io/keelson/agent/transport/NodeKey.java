package io.keelson.agent.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.keelson.transfer.PinnedKeys;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.Date;
import java.util.Optional;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.encoders.DecoderException;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;
import org.bouncycastle.util.io.pem.PemWriter;

/// An agent's own key. Its self-signed certificate exists because TLS needs one; peers look at the public key alone.
public final class NodeKey {
    /// RFC 5280's date for "no expiry".
    private static final Instant NEVER = Instant.parse("9999-12-31T23:59:59Z");

    private final PrivateKey privateKey;
    private final X509Certificate certificate;
    private final String text;

    private NodeKey(PrivateKey privateKey, X509Certificate certificate, String text) {
        this.text = text;
        this.privateKey = privateKey;
        this.certificate = certificate;
    }

    public static NodeKey create() throws IOException {
        return parse(generate(), "the new key");
    }

    /// Returns nothing if there is no such file.
    public static Optional<NodeKey> load(Path file) throws IOException {
        return Files.notExists(file)
                ? Optional.empty()
                : Optional.of(parse(Files.readString(file, ISO_8859_1), file.toString()));
    }

    /// Writes the key, for this user alone to read, unless the file has it.
    public void keepIn(Path file) throws IOException {
        if (Files.notExists(file) || !text.equals(Files.readString(file, ISO_8859_1))) {
            store(file.toAbsolutePath(), text);
        }
    }

    private static NodeKey parse(String text, String source) throws IOException {
        try (var pem = new PemReader(new StringReader(text))) {
            PrivateKey key = KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(next(pem)));
            Certificate certificate =
                    CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(next(pem)));
            return new NodeKey(key, (X509Certificate) certificate, text);
        } catch (GeneralSecurityException | IOException | DecoderException _) { // Their text could quote the key.
            throw new IOException(source + " is not a valid node key");
        }
    }

    /// `sha256:` and the hex digest of the public key's X.509 encoding.
    public String fingerprint() {
        return PinnedKeys.fingerprintOf(certificate);
    }

    PrivateKey privateKey() {
        return privateKey;
    }

    X509Certificate certificate() {
        return certificate;
    }

    private static byte[] next(PemReader pem) throws IOException {
        PemObject object = pem.readPemObject();
        if (object == null) {
            throw new IOException("the file ends early");
        }
        return object.getContent();
    }

    private static String generate() throws IOException {
        var text = new StringWriter();
        try (var pem = new PemWriter(text)) {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            KeyPair pair = generator.generateKeyPair();
            var name = new X500Name("CN=keelson-agent");
            byte[] certificate = new JcaX509v3CertificateBuilder(
                            name, BigInteger.ONE, Date.from(Instant.EPOCH), Date.from(NEVER), name, pair.getPublic())
                    .build(new JcaContentSignerBuilder("SHA256withECDSA").build(pair.getPrivate()))
                    .getEncoded();
            pem.writeObject(new PemObject("PRIVATE KEY", pair.getPrivate().getEncoded()));
            pem.writeObject(new PemObject("CERTIFICATE", certificate));
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IOException("cannot make a node key", e);
        }
        return text.toString();
    }

    /// A power cut leaves the whole key or none.
    private static void store(Path file, String text) throws IOException {
        Path directory = Files.createDirectories(file.resolveSibling("."));
        Path draft = Files.createTempFile(directory, "key", ".new"); // Mode 0600.
        try (FileChannel names = FileChannel.open(directory)) {
            Files.writeString(draft, text, ISO_8859_1, StandardOpenOption.SYNC);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            names.force(true);
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}
