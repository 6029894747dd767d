package io.keelson.devtools.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.devtools.bench.measure.ApiRequests;
import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Job;
import io.keelson.devtools.bench.scores.Scores;
import io.keelson.devtools.bench.scores.Targets;
import io.keelson.devtools.bench.systems.Ceph;
import io.keelson.devtools.bench.systems.KeelsonVolume;
import io.keelson.devtools.bench.systems.QemuQuorum;
import java.util.List;
import org.junit.jupiter.api.Test;

class FiguresTest {
    @Test
    void aJobIsJudgedAgainstItsOwnPeerAndTheBestTail() {
        var scores = new Scores();
        scores.add(KeelsonVolume.NAME, Job.D, new Fio.Result(700, 30, 1));
        scores.add(QemuQuorum.NAME, Job.D, new Fio.Result(350, 20, 1));
        scores.add(Ceph.NAME, Job.D, new Fio.Result(100, 90, 1));

        assertThat(Targets.table(scores).getLast())
                .containsExactly(Job.D.title(), "7.00", "6.00x Ceph: met", "1.50", "at most 1: MISSED");
    }

    @Test
    void aTargetWhosePeerDidNotRunIsNotMet() {
        var scores = new Scores();
        scores.add(KeelsonVolume.NAME, Job.C, new Fio.Result(700, 30, 1));

        assertThat(Targets.table(scores).getLast()).noneMatch(cell -> cell.contains("met"));
    }

    @Test
    void aStallCountsAgainstItsWindow() {
        String log = "10000, 100, 1, 0, 0\n15000, 100, 1, 0, 0";

        assertThat(LargeSection.windowRates(log, 30)).containsExactly(100.0, 50.0, 0.0);
    }

    @Test
    void onlyWritesAboutVolumesAreCounted() {
        String line =
                "apiserver_request_total{code=\"%s\",resource=\"%s\",scope=\"resource\",verb=\"%s\",version=\"v1\"} %s\n";
        ApiRequests before = ApiRequests.parse(line.formatted(200, "volumes", "PUT", 5));
        ApiRequests after = ApiRequests.parse(line.formatted(200, "volumes", "PUT", 8)
                + line.formatted(409, "replicas", "PATCH", 2)
                + line.formatted(200, "volumes", "GET", 40)
                + line.formatted(200, "leases", "PUT", 70));

        assertThat(after.since(before).writes()).isEqualTo(5);
        assertThat(after.since(before).conflicts()).isEqualTo(2);
    }

    @Test
    void namesSelectJobsAndSections() {
        var selection = new Selection(List.of("scale", "C"));

        assertThat(selection.sections()).containsExactly(Section.JOBS, Section.SCALE);
        assertThat(selection.jobs()).containsExactly(Job.C);
        assertThatThrownBy(() -> new Selection(List.of("z"))).hasMessageContaining("no benchmark \"z\"");
    }
}
