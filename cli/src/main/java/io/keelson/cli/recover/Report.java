package io.keelson.cli.recover;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.keelson.cli.base.Table;
import io.keelson.cli.recover.Finding.State;
import io.keelson.kube.objects.Sizes;
import java.util.List;
import java.util.stream.Stream;

/// The verb's answer.
///
/// @param doubts why there may be more
record Report(List<Finding> volumes, List<String> doubts) {
    boolean has(State state) {
        return volumes.stream().anyMatch(finding -> finding.state() == state);
    }

    @JsonIgnore
    boolean isFinal() {
        return !has(State.Found) && !has(State.Waiting);
    }

    String text(boolean dryRun) {
        if (volumes.isEmpty()) {
            return "There is nothing to recover: no node lists a volume that the cluster lacks.";
        }
        var table = new Table("VOLUME", "ID", "SIZE", "CLAIM", "STORES", "SNAPSHOTS", "STATE");
        for (Finding finding : volumes) {
            table.row(
                    finding.name(),
                    finding.volumeId(),
                    Sizes.format(finding.sizeBytes()),
                    finding.claim(),
                    finding.storesFound() + "/" + finding.voters(),
                    finding.snapshots().size(),
                    finding.state());
        }
        return dryRun ? table + "Nothing was changed." : table.toString();
    }

    List<String> advice() {
        return Stream.concat(
                        volumes.stream()
                                .filter(finding -> finding.message() != null)
                                .map(Finding::line),
                        doubts.stream())
                .toList();
    }
}
