package io.keelson.cli.status;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.cli.base.Calls;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Liveness;
import io.keelson.cli.base.Verb;
import io.keelson.cli.status.VolumeDetail.PodLine;
import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "status",
        header = "Show nodes, capacity and volumes, worst first; or one volume in detail.",
        description = "It exits with 0 whatever it shows. For a verdict, use doctor or verify.",
        footer = {
            "  kubectl keelson status",
            "  kubectl keelson status pvc/data -n shop --watch",
            "  kubectl keelson status demo -o json"
        })
public final class Status extends Verb {
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
    /// A watch rests this many times as long as a look took, so that it is no burden on a large cluster.
    private static final int REST = 4;

    @Parameters(arity = "0..1", paramLabel = "VOLUME", description = "A volume's name, or pvc/NAME.")
    @Nullable
    String volume;

    @Option(
            names = {"-w", "--watch"},
            description = "Show it again whenever it changes, until interrupted.")
    boolean watch;

    @Option(names = "--all", description = "List every volume. A terminal otherwise gets only 20 of the healthy ones.")
    boolean all;

    private record View(Object data, Supplier<String> text) {}

    @Override
    protected Exit run() throws InterruptedException {
        View view = look();
        if (watch) {
            follow(view);
        } else {
            terminal().answer(view.data(), view.text());
        }
        return Exit.OK;
    }

    private View look() {
        Cluster cluster = cluster();
        Supplier<Optional<String>> warning =
                Calls.start(() -> Liveness.operatorSilentSince(cluster).map(Status::warning));
        Supplier<Optional<List<StorageNode>>> nodes =
                Calls.start(() -> Calls.unlessForbidden(() -> cluster.list(StorageNode.class)));
        boolean wide = terminal().isWide();
        if (volume == null) {
            List<Volume> volumes = cluster.list(Volume.class);
            List<Session> sessions = volumes.stream().anyMatch(Status::mayRecover)
                    ? Calls.unlessForbidden(() -> cluster.list(Session.class)).orElse(List.of())
                    : List.of();
            var overview =
                    Overview.of(volumes, nodes.get(), sessions, warning.get().orElse(null));
            boolean brief = !all && !wide && terminal().outputIsTerminal();
            return new View(overview, () -> overview.text(brief, wide));
        }
        Volume named = cluster.volume(volume);
        Supplier<List<Replica>> replicas = Calls.start(() -> cluster.listOf(Replica.class, named));
        Supplier<List<Session>> sessions = Calls.start(() -> cluster.listOf(Session.class, named));
        var detail = VolumeDetail.of(
                named,
                PodLine.of(cluster, named),
                replicas.get(),
                sessions.get(),
                nodes.get().orElse(List.of()),
                warning.get().orElse(null));
        return new View(detail, () -> detail.text(wide));
    }

    private static boolean mayRecover(Volume volume) {
        return volume.authority()
                .filter(authority ->
                        authority.members().size() > volume.getStatus().inSync())
                .isPresent();
    }

    /// Only the operator writes a volume's phase, so without it a lost volume would go on looking healthy.
    private static String warning(Instant lastHeard) {
        return "The operator was last heard at %s, so this may be out of date. Run kubectl keelson doctor."
                .formatted(Times.format(lastHeard));
    }

    private void follow(View first) throws InterruptedException {
        View shown = first;
        boolean reached = true;
        boolean read = terminal().answerAgain(shown.data(), shown.text());
        for (Duration pause = SHORTEST_PAUSE; read; ) {
            Thread.sleep(pause);
            long startNanos = System.nanoTime();
            try {
                View view = look();
                if (!reached || !view.data().equals(shown.data())) {
                    read = terminal().answerAgain(view.data(), view.text());
                }
                shown = view;
                reached = true;
                pause = Duration.ofNanos(Math.max(SHORTEST_PAUSE.toNanos(), REST * (System.nanoTime() - startNanos)));
            } catch (KubernetesClientException failure) {
                Calls.throwUnlessTransient(failure);
                if (reached) {
                    note("The cluster does not answer, so this is out of date. Still trying.");
                }
                reached = false;
            }
        }
    }
}
