package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/// Keeps other users of the machine out of the control plane. etcd and the API server share one self-signed
/// certificate, and each user of the API server has a random token.
record Credentials(Path directory) {
    static final String ADMINISTRATOR = "admin";
    static final String CERTIFICATE = "server.crt";
    static final String KEY = "server.key";
    static final String TOKENS = "tokens.csv";

    Path kubeconfig(String user) {
        return directory.resolve(user + ".kubeconfig");
    }

    /// Makes what is missing, and points every user at the API server's port.
    void prepare(int apiPort) {
        if (!Files.exists(directory.resolve(CERTIFICATE))) {
            createCertificate();
        }
        var tokens = new StringBuilder();
        groupByUser().forEach((user, group) -> {
            String token = token(user);
            tokens.append(String.join(",", token, user, user, group)).append('\n');
            Folders.write(kubeconfig(user), """
                    apiVersion: v1
                    kind: Config
                    current-context: keelson
                    contexts: [{name: keelson, context: {cluster: keelson, user: %1$s, namespace: default}}]
                    clusters: [{name: keelson, cluster: {server: "https://%2$s:%3$d", certificate-authority: %4$s}}]
                    users: [{name: %1$s, user: {token: "%5$s"}}]
                    """.formatted(user, Ports.LOOPBACK, apiPort, CERTIFICATE, token));
        });
        Folders.write(directory.resolve(TOKENS), tokens.toString());
    }

    private static Map<String, String> groupByUser() {
        var groups = new LinkedHashMap<String, String>();
        groups.put(ADMINISTRATOR, "system:masters");
        groups.put(Home.OPERATOR, "keelson:operators");
        Home.NODES.forEach(node -> groups.put(node, "keelson:agents"));
        return groups;
    }

    private String token(String user) {
        Path file = directory.resolve(user + ".token");
        if (!Files.exists(file)) {
            Folders.write(file, UUID.randomUUID().toString());
        }
        return Folders.read(file).orElseThrow();
    }

    private void createCertificate() {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            KeyPair keys = generator.generateKeyPair();
            Folders.write(directory.resolve(KEY), pem(new JcaPKCS8Generator(keys.getPrivate(), null)));
            Folders.write(directory.resolve(CERTIFICATE), pem(selfSigned(keys)));
        } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
            throw new Failure("Cannot make the control plane's certificate: " + e, e);
        }
    }

    private static X509CertificateHolder selfSigned(KeyPair keys) throws IOException, OperatorCreationException {
        var name = new X500Name("CN=keelson-local");
        Date from = Date.from(Instant.now().minus(Duration.ofDays(1)));
        Date until = Date.from(Instant.now().plus(Duration.ofDays(3650)));
        var address = new GeneralNames(new GeneralName(GeneralName.iPAddress, Ports.LOOPBACK));
        return new JcaX509v3CertificateBuilder(name, BigInteger.ONE, from, until, name, keys.getPublic())
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
                .addExtension(Extension.subjectAlternativeName, false, address)
                .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()));
    }

    private static String pem(Object value) throws IOException {
        var text = new StringWriter();
        try (var writer = new JcaPEMWriter(text)) {
            writer.writeObject(value);
        }
        return text.toString();
    }
}
