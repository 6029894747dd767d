package io.keelson.devtools.cluster;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;

/// What a failed test leaves behind: every log and resource on disk, and the ends of the logs on the console.
public final class Evidence {
    private Evidence() {}

    public static void keep(LocalCluster cluster, String module, String test) {
        Path directory = Build.root().resolve(module).resolve("target/failures").resolve(test);
        for (Daemon daemon : cluster.daemons(Home.PROCESSES)) {
            Folders.write(
                    directory.resolve(daemon.name() + ".log"),
                    Folders.read(daemon.log()).orElse("") + "\n");
        }
        if (cluster.daemon(Home.API_SERVER).isRunning()) {
            Folders.write(directory.resolve("resources.txt"), resources(cluster) + "\n");
        }
        System.err.printf("%s%s failed. Its logs and resources are in %s%n", cluster.logTails(), test, directory);
    }

    private static String resources(LocalCluster cluster) {
        try {
            return Arrays.stream(Kind.values())
                    .filter(Kind::isKeelson)
                    .flatMap(kind -> cluster.api().list(kind).stream())
                    .map(Resource::toString)
                    .collect(Collectors.joining("\n"));
        } catch (KubernetesClientException e) {
            return e.toString();
        }
    }
}
