package io.keelson.devtools.bench.systems;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Stopwatch;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/// A Ceph cluster of three OSDs on loopback, with one RBD image.
public final class Ceph implements StorageSystem, AutoCloseable {
    public static final String NAME = "Ceph";
    private static final String CLEAN = "active+clean";
    private static final int OSDS = 3;
    private static final int VICTIM = 2;
    /// For its database, and for the new place of each block that is overwritten.
    private static final long SPARE_BYTES = 3L << 30;
    private static final int PLACEMENT_GROUPS = 32;

    private final Workspace workspace;
    private final Path directory;
    private final long imageBytes;

    public Ceph(Workspace parent, long imageBytes) {
        System.err.println("Starting Ceph");
        parent.requireFree(OSDS * (imageBytes + SPARE_BYTES), NAME);
        this.imageBytes = imageBytes;
        workspace = parent.child();
        directory = workspace.scratch();
        startMonitor();
        workspace.start(directory.resolve("mgr"), command("ceph-mgr", "--foreground", "-i", "a"));
        for (int osd = 0; osd < OSDS; osd++) {
            format(osd);
            startOsd(osd);
        }
        command("ceph", "osd", "pool", "create", "rbd", PLACEMENT_GROUPS).run();
        command("rbd", "pool", "init", "rbd").run();
        createImage();
        Await.until("Ceph to be clean", this::isClean);
    }

    @Override
    public String name() {
        return NAME;
    }

    /// librados looks for `CLUSTER.conf`, so a path serves as the cluster's name.
    @Override
    public List<String> engine() {
        return List.of(
                "--ioengine=rbd",
                "--clustername=" + directory.resolve("ceph"),
                "--clientname=admin",
                "--pool=rbd",
                "--rbdname=vol",
                "--filename=vol");
    }

    @Override
    public void renew() {
        command("rbd", "remove", "--no-progress", "vol").run();
        createImage();
    }

    @Override
    public void loseReplica() {
        killVictim();
        Await.until("Ceph to be active", () -> groups(placementGroups(), "active+undersized") >= PLACEMENT_GROUPS);
    }

    /// Its data does not pass through the page cache.
    public void dropCaches() {
        command("ceph", "tell", "osd.*", "cache", "drop").run();
    }

    public double rebuildSeconds() {
        return recoverySeconds(() -> {
            command("ceph", "osd", "destroy", VICTIM, "--yes-i-really-mean-it").run();
            format(VICTIM);
        });
    }

    public double resyncSeconds(Fio fio) {
        return recoverySeconds(() -> fio.changeOnePercent(engine()));
    }

    @Override
    public void close() {
        workspace.close();
    }

    private void createImage() {
        command("rbd", "create", "vol", "--size", imageBytes / Fio.MEBIBYTE + "M", "--image-feature", "layering")
                .run();
    }

    private void killVictim() {
        new Daemon(osdDirectory(VICTIM)).kill();
        command("ceph", "osd", "down", VICTIM).run();
        Await.until("Ceph to be degraded", () -> groups(placementGroups(), CLEAN) == 0);
    }

    /// From the moment that the OSD is up again until every placement group is clean.
    private double recoverySeconds(Runnable whileAway) {
        killVictim();
        whileAway.run();
        workspace.sync();
        startOsd(VICTIM)
                .await(
                        "the OSD to be up",
                        () -> query("osd").path("num_up_osds").asInt() == OSDS);
        return Stopwatch.seconds(() -> Await.until("Ceph to be clean", this::isClean));
    }

    private void startMonitor() {
        String id = UUID.randomUUID().toString();
        String port = Integer.toString(Ports.pick());
        String template = Folders.resource("/ceph.conf");
        Folders.write(
                directory.resolve("ceph.conf"),
                template.replace("@ID@", id)
                                .replace("@PORT@", port)
                                .replace("@OSD_BYTES@", Long.toString(imageBytes + SPARE_BYTES))
                                .replace("@DIRECTORY@", directory.toString())
                        + "\n");
        Path map = Folders.create(directory.resolve("mon")).resolve("map");
        String address = "[v2:%s:%s]".formatted(Ports.LOOPBACK, port);
        command("monmaptool", "--create", "--fsid", id, "--addv", "a", address, map)
                .run();
        command("ceph-mon", "-i", "a", "--mkfs", "--monmap", map).run();
        workspace.start(directory.resolve("mon"), command("ceph-mon", "--foreground", "-i", "a"));
    }

    private void format(int osd) {
        Path data = osdDirectory(osd).resolve("data");
        Folders.delete(data);
        Workspace.writeOut(Folders.create(data).resolve("block"), (imageBytes + SPARE_BYTES) / Fio.MEBIBYTE);
        UUID id = UUID.randomUUID();
        command("ceph", "osd", "new", id, osd).run();
        command("ceph-osd", "-i", osd, "--mkfs", "--osd-uuid", id, "--no-mon-config")
                .run();
    }

    private Daemon startOsd(int osd) {
        return workspace.start(osdDirectory(osd), command("ceph-osd", "--foreground", "-i", osd));
    }

    private Path osdDirectory(int osd) {
        return directory.resolve("osd" + osd);
    }

    private boolean isClean() {
        JsonNode groups = placementGroups();
        int total = groups.path("num_pgs").asInt();
        return total >= PLACEMENT_GROUPS && groups(groups, CLEAN) == total;
    }

    private static int groups(JsonNode groups, String inState) {
        return groups.path("num_pg_by_state")
                .valueStream()
                .filter(state -> state.path("name").asText().startsWith(inState))
                .mapToInt(state -> state.path("num").asInt())
                .sum();
    }

    private JsonNode placementGroups() {
        JsonNode answer = query("pg");
        return answer.has("pg_summary") ? answer.path("pg_summary") : answer;
    }

    private JsonNode query(String subject) {
        return Resource.parse(
                        command("ceph", subject, "stat", "--format", "json").run())
                .json();
    }

    private Command command(Object... words) {
        return Command.of(words).withVariable("CEPH_CONF", directory.resolve("ceph.conf"));
    }
}
