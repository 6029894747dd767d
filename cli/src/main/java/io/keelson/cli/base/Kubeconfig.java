package io.keelson.cli.base;

import io.fabric8.kubernetes.api.model.Context;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Where the cluster is and who asks, by kubectl's rules.
final class Kubeconfig {
    /// What Fabric8 falls back on. It is never tried: in a pod, the environment names the server.
    private static final String NO_SERVER = "https://kubernetes.default.svc";

    private static final String OVERLAY_CONTEXT = "keelson-flags";

    private Kubeconfig() {}

    static Config load(Flags flags) {
        if (flags.kubeconfig != null) {
            if (!Files.isReadable(Path.of(flags.kubeconfig)) || Files.isDirectory(Path.of(flags.kubeconfig))) {
                throw unusable("The kubeconfig " + flags.kubeconfig + " cannot be read. Check the path.");
            }
            System.setProperty(Config.KUBERNETES_KUBECONFIG_FILE, flags.kubeconfig);
        }
        Config config = read(flags.context);
        if (flags.cluster != null || flags.user != null) {
            config = overlay(flags, config.getCurrentContext());
        }
        overrideServer(flags, config);
        overrideUser(flags, config);
        config.setRequestRetryBackoffLimit(0);
        config.setRequestTimeout((int) Math.min(Integer.MAX_VALUE, flags.requestTimeout.toMillis()));
        return config;
    }

    /// Given a context that does not exist, Fabric8 takes the current one, which may be another cluster's.
    private static Config read(@Nullable String wanted) {
        Config config;
        try {
            config = Config.autoConfigure(wanted);
        } catch (RuntimeException failure) {
            // The parser's own message would quote the file, which may hold a key.
            throw unusable("The kubeconfig cannot be used. Check it with kubectl config view.");
        }
        NamedContext context = config.getCurrentContext();
        if (wanted != null && !wanted.isEmpty() && (context == null || !wanted.equals(context.getName()))) {
            List<String> known =
                    config.getContexts().stream().map(NamedContext::getName).toList();
            throw unusable("The kubeconfig has no context \"%s\". %s"
                    .formatted(
                            wanted,
                            Suggestions.question(wanted, known).orElse("kubectl config get-contexts lists them.")));
        }
        return config;
    }

    /// A context that holds only names. It is a file, since Fabric8 reads the files again to renew a token.
    private static Config overlay(Flags flags, @Nullable NamedContext current) {
        Context base = current == null ? new Context() : current.getContext();
        var names = new HashMap<String, @Nullable String>();
        names.put("cluster", flags.cluster != null ? flags.cluster : base.getCluster());
        names.put("user", flags.user != null ? flags.user : base.getUser());
        names.put("namespace", base.getNamespace());
        try {
            Path file = Files.createTempFile("keelson-context", null);
            file.toFile().deleteOnExit();
            Files.writeString(
                    file,
                    Documents.json(Map.of("contexts", List.of(Map.of("name", OVERLAY_CONTEXT, "context", names)))));
            System.setProperty(
                    Config.KUBERNETES_KUBECONFIG_FILE,
                    file + File.pathSeparator + String.join(File.pathSeparator, Config.getKubeconfigFilenames()));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return read(OVERLAY_CONTEXT);
    }

    private static void overrideServer(Flags flags, Config config) {
        if (flags.server != null) {
            config.setMasterUrl(flags.server.contains("://") ? flags.server : "https://" + flags.server);
        } else if (config.getMasterUrl().replaceFirst("/$", "").equals(NO_SERVER)
                && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
            throw unusable(
                    flags.cluster != null
                            ? "The kubeconfig has no cluster \"%s\". kubectl config get-clusters lists them."
                                    .formatted(flags.cluster)
                            : "No cluster is configured. Set KUBECONFIG, or give --kubeconfig or --context.");
        }
        if (flags.certificateAuthority != null || flags.insecure) {
            config.setCaCertData(null);
            config.setCaCertFile(flags.certificateAuthority);
            config.setTrustCerts(flags.insecure);
            config.setDisableHostnameVerification(flags.insecure);
        }
        // As in kubectl, a cluster's own authority is the only one. Fabric8 would add the JDK's, which are slow to
        // load.
        if (config.getCaCertData() != null || config.getCaCertFile() != null) {
            System.setProperty("javax.net.ssl.trustStore", "/dev/null");
        }
        // kubectl never takes a proxy to this machine.
        if (config.getMasterUrl().matches("https?://(localhost|127\\.[0-9.]+|\\[::1])([:/].*)?")) {
            config.setHttpProxy(null);
            config.setHttpsProxy(null);
        }
    }

    private static void overrideUser(Flags flags, Config config) {
        if (flags.token != null) {
            config.setOauthToken(flags.token);
        }
        if (flags.clientCertificate != null) {
            config.setClientCertData(null);
            config.setClientCertFile(flags.clientCertificate);
        }
        if (flags.clientKey != null) {
            config.setClientKeyData(null);
            config.setClientKeyFile(flags.clientKey);
            config.setClientKeyAlgo(Config.getKeyAlgorithm(flags.clientKey, null));
        }
        if (flags.asUser != null) {
            config.setImpersonateUsername(flags.asUser);
        }
        if (flags.asGroups != null) {
            config.setImpersonateGroups(flags.asGroups.toArray(String[]::new));
        }
    }

    private static VerbException unusable(String message) {
        return new VerbException(Exit.NO_ACCESS, message);
    }
}
