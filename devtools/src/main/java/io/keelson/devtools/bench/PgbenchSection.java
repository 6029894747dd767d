package io.keelson.devtools.bench;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceDriver;
import io.keelson.agent.device.DeviceName;
import io.keelson.agent.fuse.FuseSupervisor;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Workspace;
import io.keelson.devtools.bench.systems.QemuQuorum;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/// pgbench in two like pods on one node: one on a claim, and one on Keelson's own FUSE device over QEMU quorum.
record PgbenchSection(Workspace workspace, Installation keelson, Settings settings, Report report) {
    private static final String NODE = "node1";
    private static final String MOUNT = "/var/lib/quorum";
    private static final String USER = "65532";
    private static final long VOLUME_BYTES = 4L << 30;
    private static final List<Integer> CLIENTS = List.of(1, 8);
    private static final Pattern RATE = Pattern.compile("tps = ([0-9.]+)");

    void measure() {
        keelson.user().apply("""
                apiVersion: v1
                kind: PersistentVolumeClaim
                metadata: {name: ours}
                spec: {storageClassName: keelson, accessModes: [ReadWriteOncePod], resources: {requests: {storage: %s}}}
                """.formatted(VOLUME_BYTES));
        start("ours", "persistentVolumeClaim: {claimName: ours}");
        keelson.awaitHealthyVolume("ours");
        boolean withPeer = !settings.alone && report.attempt("pgbench, QEMU quorum", this::startPeer);
        if (settings.warmUpSeconds > 0) {
            rate("ours", CLIENTS.getLast(), settings.warmUpSeconds);
        }
        CLIENTS.forEach(clients -> compare(clients, withPeer));
    }

    private void compare(int clients, boolean withPeer) {
        var ours = new ArrayList<Double>();
        var theirs = new ArrayList<Double>();
        for (int repeat = 0; repeat < settings.repeats; repeat++) {
            ours.add(rate("ours", clients, settings.pgbenchSeconds));
            if (withPeer) {
                theirs.add(rate("quorum", clients, settings.pgbenchSeconds));
            }
        }
        report.add(
                "pgbench, clients: %d (transactions/s)".formatted(clients),
                Report.summary(ours),
                withPeer
                        ? "QEMU quorum: %s; ratio %s"
                                .formatted(
                                        Report.summary(theirs),
                                        Report.number(Report.median(ours) / Report.median(theirs)))
                        : "");
    }

    private void startPeer() {
        Path socket = new QemuQuorum(workspace, VOLUME_BYTES).socket();
        Path supervisor = workspace.scratch().resolve("fuse/fuse.sock");
        // The flags are those of the chart's FUSE pod.
        Command java = Command.of(
                Command.locate("java"),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xmx16m",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"));
        workspace
                .start(workspace.scratch().resolve("supervisor"), java.with(FuseSupervisor.class.getName(), supervisor))
                .await("the FUSE supervisor to listen", () -> Files.exists(supervisor));
        DeviceDriver driver =
                Folders.unchecked(() -> DeviceDriver.choose(DeviceDriver.Choice.FUSE, supervisor, Await.LIMIT));
        Device device = Folders.unchecked(() -> driver.create(new DeviceName("quorum", "peer", "bench", 1, 1), socket));
        workspace.onClose(() -> Folders.unchecked(() -> {
            driver.remove(device);
            return device;
        }));
        Command.of(
                        "mkfs.ext4",
                        "-q",
                        "-b",
                        "4096",
                        "-m",
                        "0",
                        "-E",
                        "lazy_itable_init=0,root_owner=" + USER + ":" + USER,
                        device.path())
                .run();
        keelson.cluster()
                .on(NODE, "mount", "--mkdir", "-o", "discard", device.path().toString(), MOUNT);
        start("quorum", "hostPath: {path: %s, type: Directory}".formatted(MOUNT));
    }

    private void start(String pod, String volume) {
        keelson.user().apply("""
                apiVersion: v1
                kind: Pod
                metadata: {name: %s, labels: {app: %s}}
                spec:
                  nodeSelector: {kubernetes.io/hostname: %s}
                  securityContext: {runAsUser: %s, runAsGroup: %s, fsGroup: %s}
                  volumes: [{name: data, %s}]
                  containers:
                    - name: postgres
                      image: localhost/keelson-workload:test
                      env: [{name: PGDATA, value: /data/postgres}, {name: PGDATABASE, value: postgres}, {name: PGHOST, value: /tmp}]
                      command: [sh, -ec, 'initdb --auth=trust --locale=C --no-sync; sync -f /data; exec postgres -k /tmp']
                      startupProbe: {exec: {command: [pg_isready]}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 120}
                      volumeMounts: [{name: data, mountPath: /data}]
                """.formatted(pod, pod, NODE, USER, USER, USER, volume));
        keelson.user().awaitReadyPod(pod, _ -> true);
        keelson.user().run("exec", pod, "--", "pgbench", "--initialize", "--quiet", "--scale=" + settings.pgbenchScale);
        keelson.user().run("exec", pod, "--", "psql", "--command=checkpoint");
    }

    private double rate(String pod, int clients, int seconds) {
        workspace.sync();
        String output = keelson.user()
                .run(
                        "exec",
                        pod,
                        "--",
                        "pgbench",
                        "--no-vacuum",
                        "--protocol=prepared",
                        "--client=" + clients,
                        "--time=" + seconds);
        double rate = Double.parseDouble(
                RATE.matcher(output).results().findFirst().orElseThrow().group(1));
        Report.progress("pgbench, %s, clients: %d".formatted(pod, clients), rate);
        return rate;
    }
}
