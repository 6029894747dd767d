package io.keelson.cli.recover;

import io.keelson.cli.base.Table;
import io.keelson.cli.recover.Finding.State;
import io.keelson.kube.objects.Sizes;
import java.util.List;

/// The verb's answer.
///
/// @param doubts why there may be more
record Report(List<Finding> volumes, List<String> doubts) {
    boolean has(State state) {
        return volumes.stream().anyMatch(finding -> finding.state() == state);
    }

    String text(boolean dryRun) {
        if (volumes.isEmpty()) {
            return "There is nothing to recover: no node lists a volume that the cluster lacks.";
        }
        Table table = new Table()
                .column("VOLUME", volumes, Finding::name)
                .column("ID", volumes, Finding::volumeId)
                .column("SIZE", volumes, finding -> Sizes.format(finding.sizeBytes()))
                .column("CLAIM", volumes, Finding::claim)
                .column("STORES", volumes, finding -> finding.storesFound() + "/" + finding.voters())
                .column("SNAPSHOTS", volumes, finding -> finding.snapshots().size())
                .column("STATE", volumes, Finding::state);
        return dryRun ? table + "Nothing was changed." : table.toString();
    }
}
