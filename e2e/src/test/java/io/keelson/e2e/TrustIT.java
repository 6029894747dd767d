package io.keelson.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.keelson.agent.transport.NodeKey;
import io.keelson.authority.Position;
import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import io.keelson.e2e.support.StandInPeer;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Operation;
import io.keelson.engine.wire.Refusal;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.SSLException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Who may talk to an agent, what an agent may write, and whose bytes a volume shows.
class TrustIT extends ClusterTest {
    /// It has the lowest name, so it dials every other node.
    private static final String DIALER = "node-1";

    /// An accepted key has its link within milliseconds, and a refused one is tried again every half second.
    private static final Duration SEVERAL_DIALS = Duration.ofMillis(1500);

    @Test
    void onlyAKnownKeyWithTheRoleGetsThroughAndOnlyUntilItsStorageNodeIsDeleted() throws IOException {
        create("{size: 1Mi, replicas: 4}").awaitHealthy(); // So that every node wants a link to the dialer.
        Volume volume = volumeWithout(DIALER);
        CheckedWriter writer = writeTo(volume);
        Resource primary = api().get(Kind.STORAGE_NODE, volume.primary().node());
        List<String> secrets = secrets();
        NodeKey known = NodeKey.load(keyFile(DIALER)).orElseThrow();
        cluster.daemon(DIALER).kill();

        assertThatThrownBy(() -> readWithNoKey(primary))
                .isInstanceOf(SSLException.class)
                .hasMessageContaining("certificate_required");
        assertNoLink(NodeKey.create(), primary);
        try (var peer = new StandInPeer(DIALER, known, primary)) {
            Await.until("the known key to get a link", peer::isLinked);
            assertNoRole(peer, volume.get());

            api().delete(Kind.STORAGE_NODE, DIALER);
            Await.until("the open link to end", () -> !peer.isLinked());
        }
        assertNoLink(known, primary);

        cluster.start(DIALER);
        api().await(
                        Kind.STORAGE_NODE,
                        DIALER,
                        "back with a new key",
                        node -> node.is("Ready")
                                && !node.text("/spec/fingerprint").equals(known.fingerprint()));
        writer.stop();
        volume.attachTo(DIALER);
        writer.verify(volume.uri());
        secrets.addAll(secrets());
        for (Daemon process : cluster.daemons(Home.PROCESSES)) {
            String log = Folders.read(process.log()).orElseThrow();
            assertThat(secrets.stream().filter(log::contains).count())
                    .as("lines of keys in %s", process.log())
                    .isZero();
        }
    }

    @Test
    @Tag("long")
    void aRevokedKeyStaysRefusedAfterARestartWithNoApiServerAndAReinstalledNodeComesBack() throws IOException {
        Volume everywhere = create("{size: 1Mi, replicas: 4}");
        everywhere.awaitHealthy();
        Resource other = api().get(Kind.STORAGE_NODE, "node-2");
        NodeKey old = NodeKey.load(keyFile(DIALER)).orElseThrow();
        cluster.wipe(DIALER);
        api().delete(Kind.STORAGE_NODE, DIALER);
        Path peers = cluster.home().data(other.name()).resolve("peers");
        Await.until(
                "the revocation to be kept",
                () -> Folders.read(peers).orElseThrow().contains("revoked: " + old.fingerprint()));

        Daemon.killTogether(cluster.daemons(List.of(Home.API_SERVER, other.name())));
        cluster.startAndAwaitReady(other.name());
        assertNoLink(old, other);

        cluster.start(Home.API_SERVER);
        cluster.start(DIALER);
        everywhere.await("whole again", status -> Volume.isHealthy(status) && status.has("/status/retired"));
    }

    @Test
    void anAgentCanChangeNoVolumeAndNoObjectOfAnotherNode() {
        Volume volume = create("{size: 1Mi, replicas: 2}");
        volume.awaitHealthy();
        Replica own = volume.primary();
        Replica other = volume.followers().getFirst();

        try (Api agent = cluster.apiAs(own.node())) {
            patchStatus(agent, "Replica", own.name(), "{}");

            assertForbidden(() -> agent.create(Kind.VOLUME, "made-by-an-agent", "{size: 1Mi}"));
            assertForbidden(() -> agent.change(Kind.VOLUME, volume.name(), "{attachTo: %s}".formatted(own.node())));
            assertForbidden(() -> patchStatus(agent, "Volume", volume.name(), "{\"epoch\": 99}"));
            assertForbidden(() -> agent.delete(Kind.VOLUME, volume.name()));
            assertForbidden(() -> agent.change(Kind.STORAGE_NODE, other.node(), "{zone: elsewhere}"));
            assertForbidden(() -> patchStatus(agent, "StorageNode", other.node(), "{\"free\": \"0\"}"));
            assertForbidden(() -> agent.delete(Kind.STORAGE_NODE, other.node()));
            assertForbidden(() -> patchStatus(agent, "Replica", other.name(), "{\"deleteStore\": true}"));
            assertForbidden(() -> agent.delete(Kind.REPLICA, other.name()));
            assertForbidden(() -> agent.client()
                    .leases()
                    .withName("keelson-" + other.node())
                    .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"spec\": {\"leaseTransitions\": 1}}"));
            assertForbidden(
                    () -> agent.client().configMaps().withName("keelson-keys").delete());
        }
    }

    /// The second volume gets the WAL segments of the first, and its own slots back after a trim. It writes one
    /// sector of each chunk, and its agents are killed so that they replay those segments too.
    @Test
    void aNewVolumeShowsNoByteOfAnEarlierOne() throws IOException {
        Volume earlier = create("{size: %d, replicas: 4, attachTo: %s}".formatted(SIZE, DIALER));
        CheckedWriter writer = writeTo(earlier);
        writer.awaitProgress();
        writer.stop();
        earlier.delete();
        Volume volume =
                Volume.create(api(), earlier.name(), "{size: %d, replicas: 4, attachTo: %s}".formatted(SIZE, DIALER));
        volume.awaitHealthy();
        assertReads(volume, new byte[MEBIBYTE]);

        writeTo(volume).stop();
        var expected = new byte[MEBIBYTE];
        Arrays.fill(expected, 5120, 5632, (byte) 1);
        try (var client = NbdClient.connect(volume.uri())) {
            client.call(Request.trim(0, SIZE));
            for (long offset = 0; offset < SIZE; offset += MEBIBYTE) {
                client.call(Request.write(
                        offset + 5120, ByteBuffer.wrap(expected, 5120, 512).slice()));
            }
        }
        assertReads(volume, expected);
        long epoch = volume.epoch();
        cluster.daemon(DIALER).kill();
        cluster.start(DIALER);
        volume.await("served again", status -> Volume.isHealthy(status) && status.number("/status/epoch") > epoch);
        assertReads(volume, expected);
    }

    private static void assertReads(Volume volume, byte[] eachMebibyte) throws IOException {
        try (var client = NbdClient.connect(volume.uri())) {
            for (long offset = 0; offset < SIZE; offset += MEBIBYTE) {
                assertThat(client.call(Request.read(offset, MEBIBYTE)).mismatch(ByteBuffer.wrap(eachMebibyte)))
                        .as("the first wrong byte after %d", offset)
                        .isEqualTo(-1);
            }
        }
    }

    private static void assertNoRole(StandInPeer peer, Resource volume) {
        long epoch = volume.number("/status/epoch");
        var open = new Message.Open(
                Long.MAX_VALUE, volume.text("/status/attachment/id"), volume.text("/status/attachment/incarnation"));
        assertThat(peer.ask(about(volume, epoch, open)))
                .isEqualTo(new Message.ConnectionRefused(Long.MAX_VALUE, Refusal.WRONG_ROLE));
        for (long connection = 1; connection < 16; connection++) {
            assertThat(peer.ask(about(volume, epoch, new Message.Request(connection, 1, new Operation.Read(0, 1)))))
                    .isInstanceOf(Message.ConnectionRefused.class);
        }
        for (long claimed : List.of(epoch, epoch + 1)) {
            assertThat(peer.ask(about(volume, claimed, new Message.Sync(1, Position.START, Position.START))))
                    .isEqualTo(new Message.Refused(Refusal.WRONG_ROLE));
        }
    }

    private static Envelope about(Resource volume, long epoch, Message message) {
        return new Envelope(
                (int) volume.number("/status/authority/protocolVersion"),
                volume.text("/status/authority/clusterId"),
                volume.text("/status/authority/volumeId"),
                volume.text("/status/primary/replica"),
                epoch,
                message);
    }

    private static void assertNoLink(NodeKey key, Resource storageNode) {
        try (var peer = new StandInPeer(DIALER, key, storageNode)) {
            assertThat(Await.within(SEVERAL_DIALS, peer::isLinked))
                    .as("a link for %s", key.fingerprint())
                    .isFalse();
        }
    }

    private static void readWithNoKey(Resource storageNode) throws IOException {
        String pem = Files.readString(keyFile(storageNode.name()));
        var certificate = new ByteArrayInputStream(
                pem.substring(pem.indexOf("-----BEGIN CERTIFICATE")).getBytes(UTF_8));
        var context = (JdkSslContext) SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .trustManager(certificate)
                .build();
        InetSocketAddress address = StandInPeer.addressOf(storageNode);
        try (var socket = context.context().getSocketFactory().createSocket(address.getAddress(), address.getPort())) {
            socket.getInputStream().readAllBytes();
        }
    }

    private static Volume volumeWithout(String node) {
        Volume volume = create("{size: %d, replicas: 3}".formatted(SIZE));
        volume.awaitHealthy();
        for (Replica voter : volume.voters()) {
            if (voter.node().equals(node)) {
                volume.replace(voter, volume.name() + "-moved");
                volume.awaitHealthyWithout(voter);
            }
        }
        volume.attachTo(volume.primary().node());
        return volume;
    }

    /// The lines of every agent's private key.
    private static List<String> secrets() {
        var lines = new ArrayList<String>();
        for (String node : Home.NODES) {
            Folders.read(keyFile(node))
                    .orElseThrow()
                    .lines()
                    .skip(1)
                    .takeWhile(line -> !line.startsWith("-----"))
                    .filter(line -> line.length() > 16)
                    .forEach(lines::add);
        }
        assertThat(lines.size()).isGreaterThanOrEqualTo(Home.NODES.size());
        return lines;
    }

    private static Path keyFile(String node) {
        return cluster.home().data(node).resolve("node.key");
    }

    private static void patchStatus(Api user, String kind, String name, String fields) {
        user.client()
                .genericKubernetesResources("keelson.io/v1alpha1", kind)
                .withName(name)
                .subresource("status")
                .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"status\": %s}".formatted(fields));
    }

    private static void assertForbidden(ThrowingCallable request) {
        assertThatThrownBy(request)
                .isInstanceOfSatisfying(
                        KubernetesClientException.class,
                        refusal -> assertThat(refusal.getCode()).isEqualTo(403));
    }
}
