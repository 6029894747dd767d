package io.keelson.cli.recover;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Verb;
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
        var release = new Release(cluster().client());
        String advice = "Something puts the finalizers back. Stop the operator, and run this again.";
        waiting.untilTrue(Duration.ofMinutes(1), () -> sweep(release), () -> advice);
        List<String> pending = release.standIns().stream()
                .map(object -> object.getFullResourceName() + "/" + nameOf(object))
                .toList();
        var answer = Map.of("released", released, "pendingDeletions", pending);
        terminal().answer(answer, () -> "Released %d objects. No data was deleted.".formatted(released));
        pending.forEach(object -> note(
                "%1$s was being deleted, and the next operator deletes its data. To keep it: kubectl annotate %1$s %2$s-"
                        .formatted(object, Names.DELETED_ANNOTATION)));
        return Exit.OK;
    }

    /// Returns whether none was left.
    private boolean sweep(Release release) {
        int found = release.sweep();
        released += found;
        return found == 0;
    }

    private void refuseIfAnOperatorRuns() {
        for (Pod pod : Api.list(cluster().pods("operator"))) {
            if (Readiness.isPodReady(pod) && !pod.isMarkedForDeletion()) {
                throw Exit.REFUSED.because(("The operator %s runs, and finishes deletions by itself. Nothing was"
                                + " changed. kubectl describe shows what holds one back.")
                        .formatted(nameOf(pod)));
            }
        }
    }
}
