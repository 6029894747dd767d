package io.keelson.devtools.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HomeTest {
    @TempDir
    Path directory;

    @Test
    void aDirectoryWithSomebodysFilesInTheWayIsNeitherUsedNorDeleted() {
        Path source = Folders.write(directory.resolve("operator/Main.java"), "precious");
        var cluster = new LocalCluster(new Home(directory), List.of(), _ -> {});

        assertThatThrownBy(cluster::up).hasMessageContaining("is no Keelson cluster");
        cluster.delete();

        assertThat(source).hasContent("precious");
    }

    @Test
    void deletingAClusterLeavesOtherFilesInItsHome() {
        Path notes = Folders.write(directory.resolve("notes"), "precious");
        var home = new Home(directory);
        home.create();
        Folders.create(home.data("node-1"));

        home.delete();

        assertThat(Folders.list(directory)).containsExactly(notes);
    }

    @Test
    void aQuotedPathStaysTextInAShell() {
        String awkward = "/a b/it's \"$HOME\" `pwd` *";

        assertThat(Command.of("sh", "-c", "printf %s " + Home.quote(awkward)).run())
                .isEqualTo(awkward);
    }
}
