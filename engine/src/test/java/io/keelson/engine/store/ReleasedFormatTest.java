package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.replica.AuthorityText;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.store.format.StoreFormat;
import io.keelson.engine.store.offline.ClosedStore;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;

/// What a release has stored must open, whole, in every later one. The samples are never regenerated.
class ReleasedFormatTest {
    /// The sample has a checkpoint, a range, and a WAL with each kind of record, a cut and an uncommitted tail.
    @Test
    void aStoreOfFormatOneOpensWhole() throws IOException {
        StoreRig rig = unpack("format-1-store.zip");
        rig.log.addAll(List.of(
                new StoreRig.Logged(1, 0, 8, 1),
                new StoreRig.Logged(1, 9, 2, 2),
                new StoreRig.Logged(1, 2, 3, Cells.ZEROS),
                new StoreRig.Logged(1, 16, 4, 3),
                new StoreRig.Logged(2, 0, 0, 0),
                new StoreRig.Logged(2, 17, 1, 5)));

        rig.open();

        assertThat(rig.store.log().head()).isEqualTo(new Position(2, 6));
        assertThat(rig.store.log().settledLsn()).isEqualTo(4);
        assertThat(rig.store.superblock().promisedEpoch()).isEqualTo(2);
        rig.assertContent(4);
        rig.assertContent(6);

        rig.close();
        rig.open();
        assertThat(rig.store.superblock().format()).isEqualTo(Store.FORMAT);
        rig.assertContent(6);
    }

    @Test
    void aStoreOfFormatOneIsReadOfflineWithoutAWrite() throws IOException {
        StoreRig rig = unpack("format-1-store.zip");
        List<String> before = rig.image();

        try (ClosedStore closed = rig.blocking(() -> rig.stores.openClosed("volume", "replica"))) {
            assertThat(closed.superblock().format()).isEqualTo(1);
            assertThat(closed.head()).isEqualTo(new Position(2, 6));
            assertThat(closed.volume(false).dataBytes()).isEqualTo(11 * BLOCK_BYTES);
        }

        assertThat(rig.image()).isEqualTo(before);
    }

    @Test
    void anAuthorityOfFormatOneIsReadWhole() throws IOException {
        String text = sampleText("format-1-authority.json");

        Authority authority = AuthorityText.read(text);

        assertThat(authority.retired()).hasSize(1);
        assertThat(AuthorityText.write(authority)).isEqualTo(text);
    }

    @Test
    void anAuthorityOfProtocolOneIsServedInTheOldestVersionThatIsLeft() throws IOException {
        Authority authority = AuthorityText.read(sampleText("format-1-authority.json"));
        Envelope sent = Envelope.of(authority, "replica", authority.epoch(), new Message.Opened(1));
        var older = new Envelope(1, sent.clusterId(), sent.volumeId(), sent.replica(), sent.epoch(), sent.message());

        assertThat(authority.protocolVersion()).isEqualTo(1);
        assertThat(sent.version()).isEqualTo(2);
        assertThat(sent.refusalUnder(authority)).isNull();
        assertThat(older.refusalUnder(authority)).isEqualTo(Refusal.WRONG_VERSION);
    }

    /// The sample has three snapshots in its checkpoint, and a WAL that drops one and takes a fourth.
    @Test
    void aStoreOfFormatTwoOpensWholeWithItsSnapshots() throws IOException {
        StoreRig rig = unpack("format-2-store.zip");
        var mark = new StoreRig.Logged(1, 0, 0, 0);
        rig.log.addAll(List.of(
                new StoreRig.Logged(1, 0, 12, 1),
                mark,
                new StoreRig.Logged(1, 1, 2, 2),
                mark,
                new StoreRig.Logged(1, 4, 5, Cells.ZEROS),
                mark,
                new StoreRig.Logged(1, 10, 1, 3),
                mark,
                mark,
                new StoreRig.Logged(2, 16, 4, 4),
                mark,
                new StoreRig.Logged(2, 17, 1, 5)));

        rig.open();
        assertThat(rig.store.superblock().format()).isEqualTo(2);
        assertThat(rig.store.log().head()).isEqualTo(new Position(2, 12));
        rig.store.log().commit(rig.store.log().head());
        rig.await(done -> rig.store.log().whenApplied(12, done));

        long sizeBytes = StoreRig.BLOCKS * Blocks.BLOCK_BYTES;
        assertThat(rig.store.views().snapshots())
                .containsExactly(
                        new Snapshot(1, new Position(1, 2), 1000, sizeBytes),
                        new Snapshot(3, new Position(1, 6), 3000, sizeBytes),
                        new Snapshot(4, new Position(2, 11), 4000, sizeBytes));
        assertThat(rig.store.views().snapshots())
                .allSatisfy(snapshot -> assertThat(rig.readSnapshot(snapshot.number()))
                        .isEqualTo(rig.expected(snapshot.position().lsn())));
        rig.assertContent(12);
    }

    @Test
    void anAuthorityOfFormatTwoIsReadWhole() throws IOException {
        String text = sampleText("format-2-authority.json");

        Authority authority = AuthorityText.read(text);

        assertThat(authority.lineage().snapshots()).hasSize(5);
        assertThat(authority.lineage().grants()).hasSize(1);
        assertThat(AuthorityText.write(authority)).isEqualTo(text);
    }

    /// They read the first JSON value, and refuse a field in it that they do not know.
    @Test
    void theSetupIsKeptWhereEarlierReleasesDoNotMeetIt() throws IOException {
        String released = sampleText("format-2-authority.json");
        Authority authority = AuthorityText.read(released).withSetup("{\"binding\":{}}");

        String text = AuthorityText.write(authority);

        assertThat(text).startsWith(released + "\n");
        assertThat(AuthorityText.read(text)).isEqualTo(authority);
    }

    private String sampleText(String name) throws IOException {
        try (var sample = getClass().getResourceAsStream(name)) {
            return new String(sample.readAllBytes(), UTF_8).strip();
        }
    }

    private StoreRig unpack(String name) throws IOException {
        var rig = new StoreRig(1, StoreRig.roomy(StoreFormat.CURRENT));
        rig.boot();
        Map<String, byte[]> files = unzip(name);
        rig.blocking(() -> {
            for (String directory : List.of("", "/wal", "/changes")) {
                rig.mounted.createDirectory(StoreRig.DIRECTORY + directory);
            }
            for (var file : files.entrySet()) {
                try (DiskFile copy = rig.mounted.create(file.getKey())) {
                    copy.write(0, ByteBuffer.wrap(file.getValue()));
                }
            }
            return true;
        });
        return rig;
    }

    private Map<String, byte[]> unzip(String name) throws IOException {
        var files = new TreeMap<String, byte[]>();
        try (var zip = new ZipInputStream(getClass().getResourceAsStream(name))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                files.put(entry.getName(), zip.readAllBytes());
            }
        }
        return files;
    }
}
