package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImageIT {
    private static final Command BUILD = Command.of(Build.root().resolve("image/build.sh"));

    @TempDir
    Path directory;

    @Test
    @Tag("long")
    void theRegistryGetsTheImageThatIsInTheFile() {
        int port = Ports.pick();
        String image = Ports.LOOPBACK + ":" + port + "/team/keelson:trial";
        Path file = directory.resolve("an image.tar");
        Path configuration = Folders.write(directory.resolve("registry.yaml"), """
                version: 0.1
                storage: {filesystem: {rootdirectory: data}}
                http: {addr: "%s:%d"}
                """.formatted(Ports.LOOPBACK, port));
        var registry = new Daemon(directory.resolve("registry"));
        try {
            registry.start(Command.of(Command.locate("docker-registry"), "serve", configuration));
            registry.await("the registry to listen", () -> Ports.isListening(port));

            String output = BUILD.with(file, "--push", image, "--plain-http").run();

            assertThat(output)
                    .contains("localhost/keelson:", "image.tag=trial")
                    .as("the archive of classes is made")
                    .doesNotContain("trial run");
            assertThat(configurationOf("docker://" + image))
                    .contains("diff_ids")
                    .isEqualTo(configurationOf("docker-archive:" + file));
        } finally {
            registry.kill();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "keelson", "team/keelson", "localhost/Keelson", "http://localhost/keelson"})
    void aDestinationThatIsNotHostAndNameIsRefusedBeforeAnythingIsBuilt(String destination) {
        Command.Result result = BUILD.with(directory.resolve("image.tar"), "--push", destination)
                .attempt();

        assertThat(result.status()).isOne();
        assertThat(result.output()).contains("--push takes HOST/NAME[:TAG]");
        assertThat(directory).isEmptyDirectory();
    }

    private static String configurationOf(String image) {
        return Command.of("skopeo", "inspect", "--config", "--raw", "--tls-verify=false", image)
                .run();
    }
}
