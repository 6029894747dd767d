package io.keelson.agent.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.keelson.transfer.PinnedKeys;
import io.keelson.transfer.SelfSignedKey;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// An agent's own key, and the file that keeps it: the private key and then its certificate, in PEM.
public final class NodeKey {
    private static final Pattern PEM_BLOCK = Pattern.compile("-----BEGIN ([A-Z ]+)-----([^-]*)-----END \\1-----");
    private static final int PEM_COLUMNS = 64;

    private final SelfSignedKey key;
    private final String text;

    private NodeKey(SelfSignedKey key, String text) {
        this.key = key;
        this.text = text;
    }

    public static NodeKey create() {
        var key = SelfSignedKey.create("keelson-agent");
        try {
            String certificate = pem("CERTIFICATE", key.certificate().getEncoded());
            return new NodeKey(key, pem("PRIVATE KEY", key.privateKey().getEncoded()) + certificate);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("cannot make a node key", e);
        }
    }

    /// Returns nothing if there is no such file.
    public static Optional<NodeKey> load(Path file) throws IOException {
        return Files.notExists(file) ? Optional.empty() : Optional.of(parse(Files.readString(file, ISO_8859_1), file));
    }

    /// Writes the key, for this user alone to read, unless the file has it.
    public void keepIn(Path file) throws IOException {
        if (Files.notExists(file) || !text.equals(Files.readString(file, ISO_8859_1))) {
            store(file.toAbsolutePath(), text);
        }
    }

    private static NodeKey parse(String text, Path source) throws IOException {
        Matcher blocks = PEM_BLOCK.matcher(text);
        try {
            PrivateKey key = KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(next(blocks)));
            Certificate certificate =
                    CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(next(blocks)));
            return new NodeKey(new SelfSignedKey(key, (X509Certificate) certificate), text);
        } catch (GeneralSecurityException | IOException | IllegalArgumentException _) {
            // Their text could quote the key.
            throw new IOException(source + " is not a valid node key");
        }
    }

    /// `sha256:` and the hex digest of the public key's X.509 encoding.
    public String fingerprint() {
        return PinnedKeys.fingerprintOf(certificate());
    }

    PrivateKey privateKey() {
        return key.privateKey();
    }

    X509Certificate certificate() {
        return key.certificate();
    }

    private static byte[] next(Matcher blocks) throws IOException {
        if (!blocks.find()) {
            throw new IOException("the file ends early");
        }
        return Base64.getDecoder().decode(blocks.group(2).replaceAll("\\s", ""));
    }

    private static String pem(String label, byte[] der) {
        String lines = Base64.getMimeEncoder(PEM_COLUMNS, new byte[] {'\n'}).encodeToString(der);
        return "-----BEGIN " + label + "-----\n" + lines + "\n-----END " + label + "-----\n";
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
