package io.keelson.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.keelson.e2e.system.Await;
import io.keelson.e2e.system.Command;
import io.keelson.e2e.system.Daemon;
import io.keelson.e2e.system.Folders;
import io.keelson.e2e.system.Ports;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;

/// A Ceph cluster of three OSDs on loopback, with one RBD image.
final class Ceph implements AutoCloseable {
    private static final int OSDS = 3;
    private static final int VICTIM = 2;
    private static final int OSD_MEBIBYTES = 5120;
    private static final int PLACEMENT_GROUPS = 32;

    private final Workshop workshop;
    private final Path directory;

    Ceph(Workshop workshop) {
        System.err.println("Starting Ceph");
        this.workshop = workshop;
        directory = Folders.create(workshop.scratch().resolve("ceph"));
        startMonitor();
        workshop.start(directory.resolve("mgr"), command("ceph-mgr", "--foreground", "-i", "a"));
        for (int osd = 0; osd < OSDS; osd++) {
            format(osd);
            startOsd(osd);
        }
        command("ceph", "osd", "pool", "create", "rbd", PLACEMENT_GROUPS).run();
        command("rbd", "pool", "init", "rbd").run();
        command("rbd", "create", "vol", "--size", "1G", "--image-feature", "layering")
                .run();
        Await.until("Ceph to be clean", this::isClean);
    }

    /// librados looks for `CLUSTER.conf`, so a path serves as the cluster's name.
    List<String> engine() {
        return List.of(
                "--ioengine=rbd",
                "--clustername=" + directory.resolve("ceph"),
                "--clientname=admin",
                "--pool=rbd",
                "--rbdname=vol");
    }

    double rebuildSeconds() {
        return recoverySeconds(() -> {
            command("ceph", "osd", "destroy", VICTIM, "--yes-i-really-mean-it").run();
            format(VICTIM);
        });
    }

    double resyncSeconds(Fio fio) {
        return recoverySeconds(() -> fio.changeOnePercent(engine()));
    }

    @Override
    public void close() {
        Daemon.killTogether(Stream.of("mon", "mgr", "osd0", "osd1", "osd2")
                .map(name -> new Daemon(directory.resolve(name)))
                .toList());
        Folders.delete(directory);
    }

    /// From the moment that the OSD is up again until every placement group is clean.
    private double recoverySeconds(Runnable whileAway) {
        new Daemon(osdDirectory(VICTIM)).kill();
        command("ceph", "osd", "down", VICTIM).run();
        Await.until("Ceph to be degraded", () -> cleanGroups() == 0);
        whileAway.run();
        workshop.sync();
        startOsd(VICTIM)
                .await(
                        "the OSD to be up",
                        () -> query("osd").path("num_up_osds").asInt() == OSDS);
        return Stopwatch.seconds(() -> Await.until("Ceph to be clean", this::isClean));
    }

    private void startMonitor() {
        String id = UUID.randomUUID().toString();
        String port = Integer.toString(Ports.pick());
        String template = Folders.unchecked(() -> {
            try (var resource = Objects.requireNonNull(Ceph.class.getResourceAsStream("/ceph.conf"))) {
                return new String(resource.readAllBytes(), UTF_8);
            }
        });
        Folders.write(
                directory.resolve("ceph.conf"),
                template.replace("@ID@", id).replace("@PORT@", port).replace("@DIRECTORY@", directory.toString())
                        + "\n");
        Path map = Folders.create(directory.resolve("mon")).resolve("map");
        String address = "[v2:%s:%s]".formatted(Ports.LOOPBACK, port);
        command("monmaptool", "--create", "--fsid", id, "--addv", "a", address, map)
                .run();
        command("ceph-mon", "-i", "a", "--mkfs", "--monmap", map).run();
        workshop.start(directory.resolve("mon"), command("ceph-mon", "--foreground", "-i", "a"));
    }

    private void format(int osd) {
        Path data = osdDirectory(osd).resolve("data");
        Folders.delete(data);
        Workshop.writeOut(Folders.create(data).resolve("block"), OSD_MEBIBYTES);
        UUID id = UUID.randomUUID();
        command("ceph", "osd", "new", id, osd).run();
        command("ceph-osd", "-i", osd, "--mkfs", "--osd-uuid", id, "--no-mon-config")
                .run();
    }

    private Daemon startOsd(int osd) {
        return workshop.start(osdDirectory(osd), command("ceph-osd", "--foreground", "-i", osd));
    }

    private Path osdDirectory(int osd) {
        return directory.resolve("osd" + osd);
    }

    private boolean isClean() {
        JsonNode groups = placementGroups();
        int total = groups.path("num_pgs").asInt();
        return total >= PLACEMENT_GROUPS && cleanGroups(groups) == total;
    }

    private int cleanGroups() {
        return cleanGroups(placementGroups());
    }

    private static int cleanGroups(JsonNode groups) {
        return groups.path("num_pg_by_state")
                .valueStream()
                .filter(state -> state.path("name").asText().startsWith("active+clean"))
                .mapToInt(state -> state.path("num").asInt())
                .sum();
    }

    private JsonNode placementGroups() {
        JsonNode answer = query("pg");
        return answer.has("pg_summary") ? answer.path("pg_summary") : answer;
    }

    private JsonNode query(String subject) {
        String answer = command("ceph", subject, "stat", "--format", "json").run();
        return Folders.unchecked(() -> new ObjectMapper().readTree(answer.substring(answer.indexOf('{'))));
    }

    private Command command(Object... words) {
        return Command.of(words).withVariable("CEPH_CONF", directory.resolve("ceph.conf"));
    }
}
