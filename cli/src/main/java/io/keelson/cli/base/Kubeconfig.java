package io.keelson.cli.base;

import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import java.nio.file.Files;
import java.nio.file.Path;

/// Where the cluster is and who asks, by kubectl's rules.
final class Kubeconfig {
    private Kubeconfig() {}

    static Config load(Flags flags) {
        if (flags.kubeconfig != null) {
            if (!Files.isReadable(Path.of(flags.kubeconfig))) {
                throw new VerbException(Exit.NO_ACCESS, "The kubeconfig " + flags.kubeconfig + " cannot be read.");
            }
            System.setProperty(Config.KUBERNETES_KUBECONFIG_FILE, flags.kubeconfig);
        }
        Config config = Config.autoConfigure(flags.context);
        NamedContext context = config.getCurrentContext();
        if (flags.context != null && (context == null || !flags.context.equals(context.getName()))) {
            throw new VerbException(Exit.NO_ACCESS, "The kubeconfig has no context " + flags.context + ".");
        }
        if (context == null && config.getMasterUrl().equals(Config.empty().getMasterUrl())) {
            throw new VerbException(Exit.NO_ACCESS, "No cluster is configured. Set KUBECONFIG, or give --kubeconfig.");
        }
        config.setRequestRetryBackoffLimit(0);
        config.setRequestTimeout((int) Math.min(Integer.MAX_VALUE, flags.requestTimeout.toMillis()));
        return config;
    }
}
