package io.keelson.agent.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.host.DiskFile;
import io.keelson.agent.replication.AuthorityText;
import io.keelson.agent.simulation.history.Cells;
import io.keelson.authority.Authority;
import io.keelson.authority.Position;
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
        var rig = new StoreRig(1, StoreRig.roomy(StoreFormat.CURRENT));
        rig.boot();
        Map<String, byte[]> files = unzip("format-1-store.zip");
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
        rig.log.addAll(List.of(
                new StoreRig.Logged(1, 0, 8, 1),
                new StoreRig.Logged(1, 9, 2, 2),
                new StoreRig.Logged(1, 2, 3, Cells.ZEROS),
                new StoreRig.Logged(1, 16, 4, 3),
                new StoreRig.Logged(2, 0, 0, 0),
                new StoreRig.Logged(2, 17, 1, 5)));

        rig.open();

        assertThat(rig.store.head()).isEqualTo(new Position(2, 6));
        assertThat(rig.store.settledLsn()).isEqualTo(4);
        assertThat(rig.store.superblock().promisedEpoch()).isEqualTo(2);
        rig.assertContent(4);
        rig.assertContent(6);

        rig.await(done -> rig.store.raiseFormat(Store.FORMAT, done));
        rig.close();
        rig.open();
        assertThat(rig.store.superblock().format()).isEqualTo(Store.FORMAT);
        rig.assertContent(6);
    }

    @Test
    void anAuthorityOfFormatOneIsReadWhole() throws IOException {
        String text;
        try (var sample = getClass().getResourceAsStream("format-1-authority.json")) {
            text = new String(sample.readAllBytes(), UTF_8).strip();
        }

        Authority authority = AuthorityText.read(text);

        assertThat(authority.retired()).hasSize(1);
        assertThat(AuthorityText.write(authority)).isEqualTo(text);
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
