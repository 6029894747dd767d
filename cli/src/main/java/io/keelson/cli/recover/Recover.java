package io.keelson.cli.recover;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.VerbException;
import io.keelson.cli.base.Waiting;
import io.keelson.kube.Api;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// Only creates objects. The operator decides whether the stores can be trusted, and writes the authority.
@Command(
        name = "recover",
        header = "Rebuild Volumes, snapshots and PersistentVolumes from the stores.",
        description = {
            "For when etcd or Keelson's CRDs were lost. Install Keelson with the same data directories, start every node, and run this before you apply your claims. Nodes may have new names.",
            "It overwrites and deletes nothing, and can be run again. It exits 0 only if all that it found is back."
        },
        footer = {
            "  kubectl keelson recover --dry-run",
            "  kubectl keelson recover --claims",
            "  kubectl keelson recover 3f9a0c5e7b1d24688a40c1de --name demo-old"
        })
public final class Recover extends Verb {
    private static final Duration USUAL_LIMIT = Duration.ofMinutes(3);

    @Parameters(
            paramLabel = "LOST",
            description = "The name, ID or claim (pvc/NAME) of a lost volume. Default: all of them.")
    List<String> chosen = new ArrayList<>();

    @Option(names = "--dry-run", description = "Show what the nodes hold and what would be made, and change nothing.")
    boolean dryRun;

    @Option(names = "--claims", description = "Also create each claim that is missing, if its namespace exists.")
    boolean claims;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "Give one volume another name, as when its own is taken.")
    @Nullable
    String newName;

    @Option(
            names = "--partial",
            description = "Make a Volume although too few stores were found, to salvage it or to delete them.")
    boolean partial;

    @Mixin
    Waiting waiting = new Waiting();

    private final Set<String> told = new HashSet<>();
    private Report report = new Report(List.of(), List.of());

    @Override
    protected Exit run() throws InterruptedException {
        checkArguments();
        var request = new RecoveryRequest(chosen, cluster().namespace(), newName, partial, claims);
        new Preparation(cluster(), terminal(), waiting).await(dryRun);
        report = new RecoveryPlanner(ClusterState.read(cluster()), request).report();
        checkChoice(request);
        Exit exit = dryRun ? Exit.OK : carryOut(request);
        terminal().answer(report, () -> report.text(dryRun));
        report.volumes().stream()
                .filter(finding -> finding.message() != null)
                .map(Finding::line)
                .forEach(this::note);
        report.doubts().forEach(this::note);
        boolean incomplete = report.has(Finding.State.Blocked)
                || (chosen.isEmpty() && !report.doubts().isEmpty());
        return exit == Exit.OK && incomplete ? Exit.FAILED : exit;
    }

    private void checkArguments() {
        if ((newName != null && chosen.size() != 1) || (partial && chosen.isEmpty())) {
            throw Exit.USAGE.because("Name the volume that %s is for. kubectl keelson recover --dry-run lists them."
                    .formatted(newName != null ? "--name" : "--partial"));
        }
        if (newName != null && !Resources.isVolumeName(newName)) {
            throw Exit.USAGE.because(
                    "\"%s\" cannot be the name of a volume. Use up to 63 lower-case letters, digits, '-' and '.'."
                            .formatted(newName));
        }
    }

    private void checkChoice(RecoveryRequest request) {
        for (String text : chosen) {
            if (report.volumes().stream().noneMatch(finding -> request.means(text, finding.identity()))) {
                report.doubts().forEach(this::note);
                throw Exit.NOT_FOUND.because(("No node holds a lost volume \"%s\". Nothing was changed."
                                + " kubectl keelson recover --dry-run lists those that they do.")
                        .formatted(text));
            }
        }
    }

    private Exit carryOut(RecoveryRequest request) throws InterruptedException {
        try {
            waiting.untilTrue(
                    USUAL_LIMIT, () -> step(request), () -> "The operator goes on; run this again to finish.");
            return Exit.OK;
        } catch (VerbException failure) {
            if (failure.exit() != Exit.TIMED_OUT) {
                throw failure;
            }
            note(String.valueOf(failure.getMessage()));
            return Exit.TIMED_OUT;
        }
    }

    /// A node shows only so many volumes at a time, so each round looks for more. Returns whether all is done.
    private boolean step(RecoveryRequest request) {
        report = new RecoveryPlanner(ClusterState.read(cluster()), request).report();
        for (Finding finding : report.volumes()) {
            finding.writes().forEach(this::write);
            if (finding.state() == Finding.State.Waiting && told.add(finding.line())) {
                note(finding.line());
            }
        }
        return !report.has(Finding.State.Found) && !report.has(Finding.State.Waiting);
    }

    /// An object that has a version is changed, on condition of it. After a lost race the next round decides anew.
    private void write(HasMetadata object) {
        boolean exists = object.getMetadata().getResourceVersion() != null;
        var resource = cluster().client().resource(object);
        if (Api.unlessRaceLost(exists ? resource::update : resource::create)) {
            String key = Cache.metaNamespaceKeyFunc(object);
            note("%s %s %s.".formatted(exists ? "Changed" : "Created", object.getKind(), key));
        }
    }
}
