package io.keelson.cli.base;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.Config;

/// Where the cluster is and who asks, by kubectl's rules.
final class Kubeconfig {
    private Kubeconfig() {}

    static Config load(Flags flags) {
        var kubeconfig = KubeconfigFiles.read(flags.kubeconfig);
        boolean inPod = System.getenv("KUBERNETES_SERVICE_HOST") != null;
        Config config = kubeconfig.files().isEmpty() && flags.context == null && inPod && flags.server == null
                ? Config.autoConfigure(null)
                : kubeconfig.select(flags);
        overrideServer(flags, config);
        overrideUser(flags, config);
        config.setRequestRetryBackoffLimit(0);
        config.setRequestTimeout((int) Math.min(Integer.MAX_VALUE, flags.requestTimeout.toMillis()));
        return config;
    }

    private static void overrideServer(Flags flags, Config config) {
        String server = requireNonNullElse(flags.server, config.getMasterUrl());
        config.setMasterUrl((server.contains("://") ? "" : "https://") + server + (server.endsWith("/") ? "" : "/"));
        if (flags.certificateAuthority != null || flags.insecure) {
            config.setCaCertData(null);
            config.setCaCertFile(flags.certificateAuthority);
            config.setTrustCerts(flags.insecure);
            config.setDisableHostnameVerification(flags.insecure);
        }
        // As in kubectl, a cluster's own authority is the only one. Fabric8 would add the JDK's, which load slowly.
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
}
