package io.keelson.cli.recover;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.VerbException;
import io.keelson.cli.base.Waiting;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import io.keelson.kube.Release;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/// Does with the user's rights what the operator does by itself when it is removed while it runs.
@Command(
        name = "release",
        header = "Free the deletions that wait for an operator which is gone.",
        description =
                "Takes Keelson's finalizers off its objects and PersistentVolumes. No data is deleted, and the next operator puts them back. An operator that runs when it is uninstalled does this by itself.",
        footer = {"  kubectl keelson release"})
public final class ReleaseVerb extends Verb {
    @Mixin
    Waiting waiting = new Waiting();

    private int released;

    @Override
    protected Exit run() throws InterruptedException {
        refuseIfAnOperatorRuns();
        waiting.untilTrue(
                Duration.ofMinutes(1),
                this::sweep,
                () -> "Something puts the finalizers back. Stop the operator, and run this again.");
        List<String> pending = pendingDeletions();
        terminal()
                .answer(
                        Map.of("released", released, "pendingDeletions", pending),
                        () -> "Released %d objects. No data was deleted.".formatted(released));
        pending.forEach(object -> terminal()
                .note(
                        "%1$s was being deleted, and the next operator deletes its data. To keep it: kubectl annotate %1$s %2$s-"
                                .formatted(object, Names.DELETED_ANNOTATION)));
        return Exit.OK;
    }

    private List<String> pendingDeletions() {
        return new Release(cluster().client())
                .standIns().stream()
                        .map(object -> object.getFullResourceName() + "/"
                                + object.getMetadata().getName())
                        .toList();
    }

    /// Returns whether none was left.
    private boolean sweep() {
        int found = new Release(cluster().client()).sweep();
        released += found;
        return found == 0;
    }

    private void refuseIfAnOperatorRuns() {
        for (Pod pod : Api.list(cluster()
                .client()
                .pods()
                .inAnyNamespace()
                .withLabels(Map.of("app.kubernetes.io/name", "keelson", "app.kubernetes.io/component", "operator")))) {
            if (Readiness.isPodReady(pod) && !pod.isMarkedForDeletion()) {
                throw VerbException.refused(("The operator %s runs, and finishes deletions by itself. Nothing was"
                                + " changed. kubectl describe shows what holds one back.")
                        .formatted(pod.getMetadata().getName()));
            }
        }
    }
}
