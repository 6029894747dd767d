package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.monitoring.Shipped;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// What the chart makes of its values. It needs no cluster.
class ChartIT {
    private static final Path CHART = Build.root().resolve("charts/keelson");
    private static final String POD = "/spec/template/spec";
    private static final String RULES_EXIST = "--api-versions=monitoring.coreos.com/v1/PrometheusRule";

    @Test
    void itPassesHelmsLint() {
        assertThat(Command.of("helm", "lint", "--strict", CHART).run()).contains("0 chart(s) failed");
    }

    @Test
    void theSnapshotClassIsMadeOnlyWhereItsKindExists() {
        List<Resource> objects = render("--api-versions=snapshot.storage.k8s.io/v1/VolumeSnapshotClass");

        assertThat(only(objects, "VolumeSnapshotClass").text("/driver")).isEqualTo("csi.keelson.io");
        assertThat(ofKind(render(), "VolumeSnapshotClass")).isEmpty();
    }

    @Test
    void guardsCanBeLeftOutButNotTheLimitOnTheOperatorsPods() {
        List<Resource> objects = render("--set=operator.guardDrains=false");

        assertThat(ofKind(objects, "PodTemplate")).isEmpty();
        assertThat(ofKind(objects, "ValidatingAdmissionPolicy"))
                .extracting(Resource::name)
                .containsExactlyInAnyOrder("keelson-agent", "keelson-operator", "keelson-restarts");
        assertThat(writesToPodsAndNodes(objects, "keelson-operator-namespaced"))
                .isEqualTo("patch pods, patch pods/status");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | true  | delete pods, patch nodes, patch nodes/status, patch pods/status
            true  | false | delete pods, patch nodes, patch nodes/status, patch pods/status
            false | true  | delete pods, patch nodes
            false | false | patch nodes
            """)
    void theOperatorGetsRightsToPodsAndNodesOnlyForWhatIsOn(boolean evict, boolean restart, String rights) {
        List<Resource> objects =
                render("--set=operator.evictOnNodeLoss=%s,operator.restartOnDeadDevice=%s".formatted(evict, restart));

        assertThat(writesToPodsAndNodes(objects, "keelson-operator")).isEqualTo(rights);
        assertThat(ofKind(objects, "ValidatingAdmissionPolicy").toString())
                .contains(evict + " && variables.hasClaim", "(" + restart + " && variables.hasClaim");
    }

    private static String writesToPodsAndNodes(List<Resource> objects, String role) {
        return ofKind(objects, "ClusterRole").stream()
                .filter(each -> each.name().equals(role))
                .flatMap(each -> each.items("/rules").stream())
                .flatMap(rule -> rule.texts("/verbs").stream()
                        .flatMap(verb -> rule.texts("/resources").stream().map(resource -> verb + " " + resource)))
                .filter(right -> right.matches("(create|update|patch|delete) (pod|node).*"))
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
    }

    @Test
    void oneValueSuitsAClusterOfOneNode() {
        List<Resource> objects = render("--set=singleNode=true");

        assertThat(only(objects, "Deployment").number("/spec/replicas")).isOne();
        assertThat(only(objects, "StorageClass").text("/parameters/replicas")).isEqualTo("1");
        assertThat(ofKind(objects, "PodDisruptionBudget"))
                .as("it would block a drain")
                .isEmpty();
    }

    @Test
    void everyNodeGetsExactlyOneAgentWithItsOwnDirectories() {
        List<Resource> agents = agents(render("--set-json", """
                agent.overrides={"Big_1.example": {"dataDirectories": ["/mnt/disk one/", "/mnt/$(HOME): #2"]},
                                 "123": {"attachOnly": true}}""", "--set-json", """
                agent.diskTags={"/mnt/disk one/": ["ssd", "fast"]}"""));

        String term = POD + "/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution"
                + "/nodeSelectorTerms/0/matchExpressions/0";
        assertThat(agents)
                .extracting(agent -> agent.text(term + "/operator") + agent.texts(term + "/values"))
                .containsExactly("NotIn[123, Big_1.example]", "In[123]", "In[Big_1.example]");
        assertThat(agents)
                .extracting(Resource::name)
                .doesNotHaveDuplicates()
                .allMatch(name -> name.matches("[-a-z0-9]+"));
        assertThat(diskArguments(agents.get(0))).containsExactly("--data-dir=/var/lib/keelson");
        assertThat(diskArguments(agents.get(1))).contains("--disk-tags=/var/lib/keelson=no-new-replicas");
        assertThat(diskArguments(agents.get(2)))
                .containsExactly(
                        "--data-dir=/mnt/disk one",
                        "--disk-tags=/mnt/disk one=ssd,fast",
                        "--data-dir=/mnt/$$(HOME): #2");
    }

    @Test
    void disksBelowAMountRootAreReachedThroughItAndOthersDirectly() {
        Resource agent = agents(render(
                        "--set", "agent.dataDirectories={/mnt/a/k,/mnt/b,/mnt2/k}", "--set", "agent.reserve=20%"))
                .getFirst();

        assertThat(agent.items(POD + "/containers/0/volumeMounts"))
                .filteredOn(mount -> mount.text("/name").startsWith("data-"))
                .extracting(mount -> mount.text("/mountPath") + " " + mount.text("/mountPropagation"))
                .containsExactly("/mnt HostToContainer", "/mnt2/k HostToContainer");
        assertThat(agent.texts(POD + "/containers/0/args")).contains("--reserve=20%");
    }

    @Test
    void thePodsOfANodeGetTheKubeletDirectoryAndTolerateEveryTaint() {
        List<Resource> objects =
                render("--set=kubeletDirectory=/var/lib/k0s/kubelet/", "--set=agent.tolerations[0].key=disk");

        assertThat(ofKind(objects, "DaemonSet")).hasSize(3).allSatisfy(daemonSet -> {
            assertThat(daemonSet.json().at(POD + "/tolerations")).hasToString("[{\"operator\":\"Exists\"}]");
            assertThat(daemonSet.json().toString())
                    .contains("/var/lib/k0s/kubelet", "fargate", "virtual-kubelet")
                    .doesNotContain("/var/lib/kubelet");
        });
        assertThat(only(objects, "Deployment").texts(POD + "/containers/0/args"))
                .contains("--storage-toleration={\"key\":\"disk\"}");
    }

    @Test
    void aPodThatServesDevicesHasNoMountOfThem() {
        assertThat(ofKind(render(), "DaemonSet"))
                .filteredOn(daemonSet -> daemonSet.items(POD + "/volumes").stream()
                        .anyMatch(volume -> volume.text("/hostPath/path").equals("/var/lib/kubelet")))
                .extracting(Resource::name)
                .containsExactly("keelson-mounter");
    }

    @Test
    void onOpenShiftNoUserIsFixedAndOnlyTheNodesPodsMayBePrivileged() {
        List<Resource> objects = render("--api-versions=security.openshift.io/v1");

        assertThat(objects.toString()).contains("runAsNonRoot").doesNotContain("runAsUser");
        assertThat(render().toString()).contains("runAsUser").doesNotContain("openshift");
        Resource binding = assertThat(ofKind(objects, "RoleBinding"))
                .filteredOn(each -> each.text("/roleRef/name").equals("system:openshift:scc:privileged"))
                .singleElement()
                .actual();
        assertThat(binding.items("/subjects"))
                .map(subject -> subject.text("/name"))
                .hasSameElementsAs(ofKind(objects, "DaemonSet").stream()
                        .map(daemonSet -> daemonSet.text(POD + "/serviceAccountName"))
                        .toList());
    }

    @Test
    void everyPodIsKeptToTheArchitectureOfTheImage() {
        assertThat(render("--set=image.architecture=arm64"))
                .flatMap(object -> object.json().findValues("nodeSelector"))
                .hasSize(5)
                .allMatch(
                        selector -> selector.path("kubernetes.io/arch").asText().equals("arm64"));
        assertThat(render("--set=image.architecture=any").toString()).doesNotContain("kubernetes.io/arch");
    }

    /// Karpenter passes over a pod that tolerates its NoSchedule taint, and a kubelet looks only at NoExecute.
    @Test
    void guardsTolerateWhatWouldEvictThemAndNoMore() {
        assertThat(only(render(), "PodTemplate").json().at("/template/spec/tolerations"))
                .hasToString("[{\"operator\":\"Exists\",\"effect\":\"NoExecute\"}]");
    }

    @Test
    void thePodMonitorFindsBothComponentsAndKeepsTheClaimsNamespace() {
        List<Resource> objects = render(
                "--api-versions=monitoring.coreos.com/v1/PodMonitor",
                "--namespace=storage",
                "--set=monitoring.podMonitor.create=true,monitoring.podMonitor.labels.release=12",
                "--set=monitoring.podMonitor.namespace=watch,logLevel=Debug");

        Resource monitor = only(objects, "PodMonitor");
        assertThat(monitor.text("/metadata/namespace")).isEqualTo("watch");
        assertThat(monitor.json().at("/metadata/labels/release").textValue()).isEqualTo("12");
        assertThat(monitor.texts("/spec/namespaceSelector/matchNames")).containsExactly("storage");
        assertThat(monitor.text("/spec/podMetricsEndpoints/0/honorLabels")).isEqualTo("true");
        assertThat(List.of(only(objects, "Deployment"), agents(objects).getFirst()))
                .allSatisfy(workload -> {
                    assertThat(monitor.texts("/spec/selector/matchExpressions/0/values"))
                            .contains(workload.text("/spec/template/metadata/labels/app.kubernetes.io~1component"));
                    assertThat(workload.items(POD + "/containers/0/ports"))
                            .extracting(port -> port.text("/name"))
                            .contains(monitor.text("/spec/podMetricsEndpoints/0/port"));
                    assertThat(workload.texts(POD + "/containers/0/args")).contains("--log-level=Debug");
                });
    }

    @Test
    void theAlertsLinkToTheUsersManualAndCanBeLeftOut(@TempDir Path directory) {
        Resource rule = only(
                render(
                        RULES_EXIST,
                        "--set=monitoring.alerts.create=true,monitoring.alerts.disabled={KeelsonDiskLow}",
                        "--set=monitoring.alerts.manualUrl=https://git.example/docs/",
                        "--set=monitoring.alerts.alertLabels.team=storage"),
                "PrometheusRule");

        assertThat(rule.items("/spec/groups").stream().flatMap(group -> group.items("/rules").stream()))
                .hasSize(Shipped.alerts().size() - 1)
                .allSatisfy(alert -> {
                    assertThat(alert.text("/alert")).isNotEqualTo("KeelsonDiskLow");
                    assertThat(alert.text("/labels/team")).isEqualTo("storage");
                    assertThat(alert.text("/annotations/runbook_url"))
                            .startsWith("https://git.example/docs/monitoring.md#keelson");
                });
        Path file = Folders.write(
                directory.resolve("rules"), rule.json().at("/spec").toString());
        assertThat(Command.of("promtool", "check", "rules", file).run()).contains("SUCCESS");
        assertThat(template(RULES_EXIST, "--set=monitoring.alerts.create=true,monitoring.alerts.disabled={DiskLow}")
                        .attempt()
                        .output())
                .contains("names DiskLow, which is no alert");
    }

    @Test
    void theDashboardNeedsNoCrdAndArrivesWhole() throws IOException {
        Resource map = only(render("--set=monitoring.dashboard.create=true"), "ConfigMap");

        assertThat(map.text("/metadata/labels/grafana_dashboard")).isEqualTo("1");
        assertThat(new JsonMapper().readTree(map.text("/data/keelson.json")))
                .isEqualTo(Shipped.dashboard().json());
    }

    @Test
    void theValuesOfAReleaseWithoutMonitoringStillDo() {
        assertThat(only(render("--set=monitoring=null,logLevel=null"), "Deployment")
                        .texts(POD + "/containers/0/args"))
                .contains("--log-level=info");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            singlenode=true                     | singlenode
            agent.dataDirectories={data}        | dataDirectories
            agent.dataDirectories={/}           | dataDirectories
            agent.dataDirectories={/a,/a}       | dataDirectories
            agent.overrides.n1.attachonly=true  | attachonly
            agent.diskTags./elsewhere={ssd}     | /elsewhere
            operator.replaceAfter=10            | replaceAfter
            agent.silenceFloor=100ms            | silenceFloor
            agent=null                          | agent
            agent.deviceTimeoutSeconds=null     | deviceTimeoutSeconds
            operator.evictOnNodeLoss=null       | evictOnNodeLoss
            storageClass.reclaimPolicy=Keep     | reclaimPolicy
            logLevel=loud                       | logLevel
            monitoring.podMonitor.interval=30   | interval
            monitoring.alerts.manualUrl=docs    | manualUrl
            monitoring.podMonitor.create=true   | needs the CRD of PodMonitor
            monitoring.alerts.create=true       | needs the CRD of PrometheusRule
            """)
    void aBadValueIsRefusedByName(String value, String name) {
        Command.Result result = template("--set", value).attempt();

        assertThat(result.status()).isNotZero();
        assertThat(result.output()).contains(name);
    }

    private static Command template(String... options) {
        return Command.of("helm", "template", "keelson", CHART, "--kube-version=1.34.0")
                .withAll(List.of(options));
    }

    private static List<Resource> render(String... options) {
        String text = template(options).run();
        return Folders.unchecked(() -> new YAMLMapper()
                        .readerFor(JsonNode.class)
                        .<JsonNode>readValues(text)
                        .readAll())
                .stream()
                .map(Resource::new)
                .toList();
    }

    private static List<Resource> ofKind(List<Resource> objects, String kind) {
        return objects.stream()
                .filter(object -> object.text("/kind").equals(kind))
                .toList();
    }

    private static Resource only(List<Resource> objects, String kind) {
        return assertThat(ofKind(objects, kind)).singleElement().actual();
    }

    private static List<Resource> agents(List<Resource> objects) {
        return ofKind(objects, "DaemonSet").stream()
                .filter(each -> each.name().startsWith("keelson-agent"))
                .toList();
    }

    private static List<String> diskArguments(Resource agent) {
        return agent.texts(POD + "/containers/0/args").stream()
                .filter(argument -> argument.matches("--(data-dir|disk-tags)=.*"))
                .toList();
    }
}
