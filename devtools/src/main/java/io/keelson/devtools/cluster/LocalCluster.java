package io.keelson.devtools.cluster;

import static io.keelson.devtools.cluster.Home.API_SERVER;
import static io.keelson.devtools.cluster.Home.ETCD;
import static io.keelson.devtools.cluster.Home.KEELSON;
import static io.keelson.devtools.cluster.Home.NODES;
import static io.keelson.devtools.cluster.Home.OPERATOR;
import static io.keelson.devtools.cluster.Home.PROCESSES;

import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// etcd, the API server, the operator and four agents. All state is in the home, so any launcher can carry on from
/// where another stopped.
public final class LocalCluster {
    private final Home home;
    private final Credentials credentials;
    private final Build build;
    private final List<String> operatorOptions;
    private final Consumer<String> progress;
    private @Nullable Api api;
    private @Nullable PeerRelay peerRelay;
    private @Nullable ApiRelay apiRelay;
    private boolean discarded;

    public LocalCluster(Home home, List<String> operatorOptions, Consumer<String> progress) {
        this.home = home;
        this.credentials = new Credentials(home.credentials());
        this.build = new Build(home.builds());
        this.operatorOptions = List.copyOf(operatorOptions);
        this.progress = progress;
    }

    public Home home() {
        return home;
    }

    public Daemon daemon(String name) {
        return home.daemon(name);
    }

    public List<Daemon> daemons(List<String> names) {
        return names.stream().map(this::daemon).toList();
    }

    /// The API server, as its administrator.
    public Api api() {
        if (api == null) {
            api = apiAs(Credentials.ADMINISTRATOR);
        }
        return api;
    }

    /// Runs kubectl as a person would, after sourcing the home's `env`.
    public String kubectl(Object... arguments) {
        return Command.of("sh", "-c", ". \"$0\" && kubectl \"$@\"", home.environmentFile())
                .with(arguments)
                .run();
    }

    public Api apiAs(String user) {
        return new Api(credentials.kubeconfig(user));
    }

    /// Starts whatever is not running, and returns when every agent is ready.
    public void up() {
        start(API_SERVER);
        start(OPERATOR);
        daemon(OPERATOR).await("the operator to define its resources", api()::servesKeelson);
        NODES.forEach(this::start);
        for (String node : NODES) {
            startAndAwait(node);
            daemon(node)
                    .await(
                            node + " to be ready",
                            () -> api().find(Kind.STORAGE_NODE, node)
                                    .filter(status -> status.is("Ready"))
                                    .isPresent());
        }
    }

    /// Starts one process unless it is running. Only the control plane is waited for.
    public synchronized void start(String name) {
        if (discarded) {
            throw new Failure("The cluster is being discarded.");
        }
        if (!PROCESSES.contains(name)) {
            throw new Failure("There is no process \"%s\". Name one of %s.".formatted(name, PROCESSES));
        }
        prepare();
        switch (name) {
            case ETCD -> startEtcd();
            case API_SERVER -> startApiServer();
            case OPERATOR -> launch(OPERATOR, operatorCommand().with("--metrics-address", announceMetrics(OPERATOR)));
            default -> launch(name, agentCommand(name, home.port(name)));
        }
    }

    /// Starts an agent, and returns at the first moment that its peers can reach it.
    public void startAndAwait(String node) {
        start(node);
        daemon(node).await(node + " to listen", () -> Ports.isListening(home.port(node)));
    }

    /// Starts an agent, and returns when it says that it is running. It listens earlier, while it is still starting.
    public void startAndAwaitReady(String node) {
        Daemon agent = daemon(node);
        int earlier = Folders.read(agent.log()).orElse("").length();
        start(node);
        agent.await(
                node + " to be ready",
                () -> Folders.read(agent.log()).orElse("").indexOf("Agent " + node + " is running", earlier) >= 0);
    }

    /// Puts a relay between the agents, until it is closed. Only agents that start meanwhile are behind it.
    public PeerRelay relay() {
        home.create();
        peerRelay = new PeerRelay(home);
        return peerRelay;
    }

    /// Puts a relay before the API server, until it is closed. The operator and agents that start meanwhile use it.
    public ApiRelay relayApi() {
        home.create();
        apiRelay = new ApiRelay(home);
        return apiRelay;
    }

    /// Kills an agent and empties its disk.
    public void wipe(String node) {
        daemon(node).kill();
        Folders.delete(home.data(node));
    }

    /// The end of every log, for the report of a failure.
    public String logTails() {
        return daemons(KEELSON).stream()
                .map(daemon -> "==> %s <==%n%s%n".formatted(daemon.log(), daemon.logTail()))
                .collect(Collectors.joining());
    }

    public void down() {
        if (!home.exists()) {
            return;
        }
        if (api != null) {
            api.close();
            api = null;
        }
        Daemon.stopTogether(daemons(KEELSON));
        Daemon.stopTogether(daemons(List.of(API_SERVER)));
        Daemon.stopTogether(daemons(List.of(ETCD)));
        Folders.delete(home.builds());
        Folders.delete(home.sockets());
    }

    public void delete() {
        if (home.exists()) {
            down();
            home.delete();
        }
    }

    /// Deletes the cluster for good. Other threads still run during a shutdown hook, and must not start it again.
    public synchronized void discard() {
        discarded = true;
        delete();
    }

    public Command apiServerCommand() {
        return new ControlPlane(home).apiServer();
    }

    public Command operatorCommand() {
        return build.operator().withAll(operatorOptions).withVariable("KUBECONFIG", kubeconfig(OPERATOR));
    }

    /// The agent's command that turns a replica's directory into an image.
    public Command imageCommand() {
        return build.agent().with("image");
    }

    public Command agentCommand(String node, int port) {
        return agentCommand(node, port, List.of(Folders.create(home.data(node))));
    }

    public Command agentCommand(String node, int port, List<Path> dataDirectories) {
        Path sockets = Folders.create(home.sockets().resolve(node));
        return build.agent()
                .with("--node", node, "--socket-dir", sockets)
                .withAll(dataDirectories.stream()
                        .map(path -> "--data-dir=" + path)
                        .toList())
                .with("--listen", Ports.LOOPBACK + ":" + port, "--metrics-address", announceMetrics(node))
                .with("--advertise", peerRelay != null && peerRelay.isOpen() ? PeerRelay.ADDRESS : Ports.LOOPBACK)
                .withVariable("KUBECONFIG", kubeconfig(node));
    }

    private Path kubeconfig(String user) {
        return apiRelay != null && apiRelay.isOpen() ? apiRelay.kubeconfig(user) : credentials.kubeconfig(user);
    }

    /// Returns the address, and leaves its URL where a person finds it.
    private String announceMetrics(String name) {
        String address = home.metricsAddress(name);
        Folders.write(daemon(name).directory().resolve("metrics"), "http://" + address + "/metrics\n");
        return address;
    }

    private void prepare() {
        home.create();
        if (daemons(PROCESSES).stream().noneMatch(Daemon::isRunning)) {
            home.forgetTakenPorts();
            credentials.prepare(home.port(API_SERVER));
            home.writeEnvironment(credentials.kubeconfig(Credentials.ADMINISTRATOR));
            new PluginFolder(home).install();
        }
    }

    private void startEtcd() {
        boolean empty = Folders.list(home.data(ETCD)).isEmpty();
        launch(ETCD, new ControlPlane(home).etcd());
        daemon(ETCD).await("etcd to listen", () -> Ports.isListening(home.port(ETCD)));
        if (empty) {
            // An operator that outlives a wiped etcd lists anew only if revision 1 is past. In a real cluster its
            // token goes with etcd.
            Command write = new ControlPlane(home).etcdctl("put", "begun", "yes");
            daemon(ETCD).await("etcd to take a write", () -> write.attempt().status() == 0);
        }
    }

    private void startApiServer() {
        startEtcd();
        launch(API_SERVER, apiServerCommand());
        daemon(API_SERVER).await("the API server to be ready", api()::isReady);
        // The API server makes the namespace of the bindings a moment after it is ready.
        daemon(API_SERVER).await("the default namespace", api()::hasDefaultNamespace);
        api().applyResource("/roles.yaml", text -> text);
        api().applyResource("/rbac.yaml", text -> text);
        api().applyResource(
                        "/admission.yaml",
                        text -> text.replace(
                                        "IS_AN_AGENT", "request.userInfo.groups.exists(each, each == 'keelson:agents')")
                                .replace("ITS_NODE", "request.userInfo.username"));
        api().applyResource(
                        "/operator-admission.yaml",
                        text -> text.replace("IS_THE_OPERATOR", "request.userInfo.username == '" + OPERATOR + "'")
                                .replace("ITS_NAMESPACE", "default")
                                .replaceAll("EVICTS_ON_NODE_LOSS|RESTARTS_ON_DEAD_DEVICE", "true"));
    }

    private void launch(String name, Command command) {
        if (daemon(name).isRunning()) {
            return;
        }
        if (!name.equals(OPERATOR) && !Ports.isFree(home.port(name))) {
            throw new Failure("Another program has taken port %d of %s. Run ./dev down and ./dev up: the data is kept."
                    .formatted(home.port(name), name));
        }
        progress.accept("Starting " + name);
        daemon(name).start(command);
    }
}
