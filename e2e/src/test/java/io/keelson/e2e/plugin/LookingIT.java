package io.keelson.e2e.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.ClusterTest;
import io.keelson.e2e.support.Plugin;
import io.keelson.e2e.support.Plugin.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// `status`, `doctor` and `report` on a cluster that is well, and what all verbs share.
class LookingIT extends ClusterTest {
    private static final String SECRET = "hunter2-for-the-test";

    @TempDir
    Path directory;

    @Test
    void aClaimedVolumeIsShownAndReportedWithoutSecretsOrEscapes() throws IOException {
        Volume volume = localVolume();
        Volume stuck = create("{size: 64Mi, attachTo: \"\\e[31mnowhere\"}");
        awaitObstacle(stuck, "Attached", "UnknownNode");
        Path manifest = claim(volume);
        api().annotate(Kind.VOLUME, volume.name(), "example.com/password", SECRET);
        Path bundle = directory.resolve("a report.zip");
        var report = plugin.inBackground("report", bundle);
        var doctor = plugin.inBackground("doctor");

        assertThat(plugin.run("status"))
                .containsSubsequence("4 of 4 ready", "node-1", stuck.name(), "UnknownNode", volume.name(), "3/3");
        assertThat(plugin.run("-n", "shop", "status", "PVC/data"))
                .contains(volume.name(), "shop/data", "web (Pending)", volume.uri(), "Primary", "nothing");
        assertThat(plugin.run("status", stuck.name())).contains("?[31mnowhere").doesNotContain("\u001b");
        assertThat(plugin.fail(Plugin.NOT_FOUND, "status", "data")).contains("Did you mean pvc/data -n shop");
        assertThat(doctor.join().expect(0).output()).contains("node-4", "All is well");

        report.join().expect(0);
        assertThat(Files.getPosixFilePermissions(bundle)).hasSize(2);
        Map<String, String> files = unpack(bundle);
        assertThat(files.get("keelson/volumes.yaml")).contains(volume.name(), "example.com/password");
        assertThat(files.get("kubernetes/persistentvolumeclaims.yaml")).contains("shop");
        assertThat(files.get("events.yaml")).contains("UnknownNode");
        assertThat(files.get("doctor.txt")).contains("All is well");
        String token = api().client().getConfiguration().getAutoOAuthToken();
        assertThat(files.values()).allSatisfy(text -> assertThat(text).doesNotContain(SECRET, token, "PRIVATE KEY"));
        assertThat(plugin.fail(Plugin.REFUSED, "report", bundle)).contains("exists");
        cluster.kubectl("delete", "--filename", manifest, "--now");
    }

    @Test
    @Tag("long")
    void aUserWithFewRightsGetsWhatTheyMaySee() throws IOException {
        Volume volume = localVolume();
        assertThat(plugin.fail(Plugin.NO_ACCESS, "status", "--as", "nobody")).contains("Forbidden", "cannot list");
        String[] asAgent = {"--as", "node-1", "--as-group", "keelson:agents", "--as-group", "system:authenticated"};

        assertThat(plugin.shell("kubectl keelson status \"$@\"", (Object[]) asAgent)
                        .expect(0)
                        .output())
                .contains(volume.name());
        assertThat(plugin.shell("kubectl keelson verify " + volume.name() + " \"$@\"", (Object[]) asAgent)
                        .expect(Plugin.NO_ACCESS)
                        .error())
                .contains("cannot patch");
        plugin.shell("cd '" + directory + "' && kubectl keelson report \"$@\"", (Object[]) asAgent)
                .expect(0);

        Map<String, String> files = unpack(Folders.list(directory).getFirst());
        assertThat(files.get("keelson/volumes.yaml")).contains(volume.name());
        assertThat(files.get("left-out.txt")).contains("kubernetes/pods", "Forbidden");
        assertThat(files.get("doctor.txt")).contains("Some checks were left out");
    }

    @Test
    @Tag("long")
    void kubectlsFlagsAndFilesAreObeyed() {
        Volume volume = localVolume();
        var settings = api().client().getConfiguration();
        Path login = Folders.write(directory.resolve("log in"), """
                echo 'a warning' >&2
                echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}'
                """.formatted(settings.getAutoOAuthToken()));
        Path extra = Folders.write(directory.resolve("extra config"), """
                contexts: [{name: by-plugin, context: {cluster: keelson, user: plugged}}]
                users:
                  - {name: stranger, user: {token: wrong}}
                  - name: plugged
                    user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, args: ["%s"]}}
                """.formatted(login));
        String both = "KUBECONFIG=$KUBECONFIG:$1 kubectl keelson ";

        assertThat(plugin.shell(both + "--context by-plugin status -o JSON", extra)
                        .expect(0)
                        .json()
                        .text("/volumes/0/name"))
                .isEqualTo(volume.name());
        assertThat(plugin.shell(both + "status --user stranger", extra)
                        .expect(Plugin.NO_ACCESS)
                        .error())
                .contains("credentials");
        assertThat(plugin.run("status", volume.name(), "-oyaml", "--request-timeout=1m"))
                .contains("phase: \"Healthy\"");
        assertThat(plugin.fail(Plugin.NO_ACCESS, "status", "--context", "keelsn"))
                .contains("Did you mean keelson");
        assertThat(plugin.fail(Plugin.NO_ACCESS, "status", "--kubeconfig", login))
                .doesNotContain(settings.getAutoOAuthToken());
        assertThat(plugin.fail(Plugin.NO_ACCESS, "status", "--token", "wrong")).contains("credentials");
        assertThat(plugin.fail(Plugin.NOT_FOUND, "verify", "kvol/../nodes?x")).contains("no Volume");
        assertThat(plugin.fail(Plugin.USAGE, "status", "pod/web")).contains("pvc/NAME");
        assertThat(plugin.fail(Plugin.USAGE, "stats")).contains("status");
        assertThat(plugin.shell("env -u KUBERNETES_SERVICE_HOST KUBECONFIG=\"$1\" kubectl keelson status", extra)
                        .expect(Plugin.NO_ACCESS)
                        .error())
                .contains("No cluster is configured");
    }

    @Test
    @Tag("long")
    void aServerThatIsDownOrHasNoKeelsonIsNamedAsSuch() {
        var bare = new LocalCluster(new Home(directory.resolve("bare")), List.of(), _ -> {});
        try {
            bare.start(Home.API_SERVER);
            for (String line : List.of("status", "status demo", "doctor")) {
                assertThat(new Plugin(bare).fail(Plugin.NO_ACCESS, (Object[]) line.split(" ")))
                        .contains("not installed");
            }
            bare.down();
            assertThat(new Plugin(bare).fail(Plugin.NO_ACCESS, "status")).contains("does not answer");
        } finally {
            bare.delete();
        }
    }

    @Test
    @Tag("long")
    void theShellCompletesThroughKubectlAndDirectly() {
        Volume volume = localVolume();
        assertThat(plugin.shell("kubectl __complete keelson verify -n shop test")
                        .expect(0)
                        .output()
                        .lines())
                .containsExactly(volume.name(), ":4");
        assertThat(plugin.shell("""
                                source <(kubectl keelson completion bash)
                                COMP_LINE='kubectl-keelson replace x --node=node-4' COMP_POINT=99 _kubectl_keelson
                                echo "${COMPREPLY[@]}"
                                """).expect(0).output()).isEqualTo("node-4");
    }

    @Test
    @Tag("long")
    void theArchiveWorksElsewhereWithNoJdk() {
        Volume volume = localVolume();
        Path archive = directory.resolve("plugin.tar.gz");
        // As `./dev plugin` does, but for the build, which would replace the jars of the running tests.
        Command.of(Path.of(System.getProperty("java.home"), "bin/java"), "-Dkeelson.root=" + Build.root())
                .with("-jar", Build.root().resolve("devtools/target/keelson-devtools.jar"), "plugin", archive)
                .run();
        Path place = Folders.create(directory.resolve("it's here"));

        Outcome outcome = plugin.shell("""
                cd "$1" && tar -xzf "$2" && mkdir tools && ln -s "$(command -v kubectl)" "$(command -v readlink)" tools
                env -i KUBECONFIG="$KUBECONFIG" PATH="$1/kubectl-keelson:$1/tools" kubectl keelson verify "$3"
                """, place, archive, volume.name());

        assertThat(outcome.expect(0).output()).contains("is verified");
    }

    /// Returns a manifest of what to delete afterwards.
    private Path claim(Volume volume) {
        cluster.kubectl("apply", "--filename", Folders.write(directory.resolve("shop.yaml"), """
                apiVersion: v1
                kind: List
                items:
                  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
                  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: shop}}
                """));
        Path manifest = Folders.write(directory.resolve("claim.yaml"), """
                apiVersion: v1
                kind: List
                items:
                  - {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, spec: {
                      containers: [{name: web, image: none, env: [{name: PASSWORD, value: %2$s}]}],
                      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
                  - {apiVersion: v1, kind: Secret, metadata: {name: web, namespace: shop}, stringData: {password: %2$s}}
                  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {
                      accessModes: [ReadWriteOnce], resources: {requests: {storage: 64Mi}}, volumeName: shown}}
                  - {apiVersion: v1, kind: PersistentVolume, metadata: {name: shown}, spec: {
                      accessModes: [ReadWriteOnce], capacity: {storage: 64Mi}, claimRef: {namespace: shop, name: data},
                      csi: {driver: csi.keelson.io, volumeHandle: %1$s}}}
                """.formatted(volume.name(), SECRET));
        cluster.kubectl("apply", "--filename", manifest);
        api().annotate(Kind.VOLUME, volume.name(), "keelson.io/claim", "shop/data");
        return manifest;
    }

    private static Map<String, String> unpack(Path bundle) throws IOException {
        var files = new HashMap<String, String>();
        try (var zip = new ZipFile(bundle.toFile())) {
            for (ZipEntry entry : zip.stream().toList()) {
                files.put(
                        entry.getName().replace("keelson-report/", ""),
                        new String(zip.getInputStream(entry).readAllBytes(), UTF_8));
            }
        }
        return files;
    }
}
