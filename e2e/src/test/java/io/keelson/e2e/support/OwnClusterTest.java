package io.keelson.e2e.support;

import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Evidence;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// For tests that leave a cluster unfit for any other.
@Timeout(value = 10, unit = TimeUnit.MINUTES)
public abstract class OwnClusterTest {
    protected LocalCluster cluster;
    protected Plugin plugin;
    protected Disasters disasters;

    @RegisterExtension
    final AfterTestExecutionCallback tidy = this::tidy;

    private final List<Daemon> guests = new ArrayList<>();

    @BeforeEach
    void startCluster(@TempDir Path directory) {
        cluster = new LocalCluster(new Home(directory), List.of(), _ -> {});
        plugin = new Plugin(cluster);
        disasters = new Disasters(cluster);
        beforeUp();
        cluster.up();
    }

    protected void beforeUp() {}

    protected Api api() {
        return cluster.api();
    }

    protected Path kubeconfig(String user) {
        return cluster.home().path().resolve("credentials").resolve(user + ".kubeconfig");
    }

    /// Starts a process that the cluster does not know. It ends with the test.
    protected Daemon startGuest(String name, Command command) {
        Daemon guest = cluster.daemon(name);
        guests.add(guest);
        guest.start(command);
        return guest;
    }

    private void tidy(ExtensionContext test) {
        try {
            if (test.getExecutionException().isPresent()) {
                guests.forEach(guest -> System.err.printf("==> %s <==%n%s%n", guest.log(), guest.logTail()));
                Evidence.keep(cluster, "e2e", test.getRequiredTestMethod().getName());
            }
        } finally {
            Daemon.killTogether(guests);
            cluster.delete();
        }
    }
}
