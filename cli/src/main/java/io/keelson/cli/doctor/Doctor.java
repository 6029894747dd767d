package io.keelson.cli.doctor;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Verb;
import io.keelson.crds.StorageNode;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "doctor",
        header = "Check the operator, each node and each volume, and name the fix for what is wrong.",
        description = {
            "On each node: the agent, its version, the nbd module, the disks, their locks, the way to every other node,"
                    + " and the kubelet's directory. It takes a few seconds, since it waits for a heartbeat from each.",
            "It exits with 1 if it finds a problem. Warnings leave the exit code at 0."
        },
        footer = {"  kubectl keelson doctor", "  kubectl keelson doctor node-2", "  kubectl keelson doctor -o json"})
public final class Doctor extends Verb {
    @Parameters(arity = "0..1", paramLabel = "NODE", description = "Show only what concerns this node.")
    @Nullable
    String node;

    @Override
    protected Exit run() throws InterruptedException {
        String only = node == null ? null : nameOf(cluster().named(StorageNode.class, node));
        Diagnosis whole = Diagnosis.of(ClusterFacts.of(cluster()));
        Diagnosis diagnosis = only == null ? whole : whole.about("node/" + only);
        terminal().answer(diagnosis, () -> diagnosis.text(terminal().isWide() || only != null));
        return diagnosis.healthy() ? Exit.OK : Exit.FAILED;
    }
}
