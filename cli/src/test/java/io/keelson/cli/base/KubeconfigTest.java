package io.keelson.cli.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KubeconfigTest {
    private final Flags flags = new Flags();

    @TempDir
    Path directory;

    @BeforeEach
    void writeKubeconfig() throws IOException {
        Files.writeString(directory.resolve("token"), "from-file\n");
        flags.kubeconfig = Files.writeString(directory.resolve("a config"), """
                current-context: usual
                contexts: [{name: usual, context: {cluster: one, user: plain, namespace: shop}}, {name: void, context: {}}]
                clusters:
                  - {name: one, cluster: {server: "https://127.0.0.1:1"}}
                  - {name: two, cluster: {server: "https://127.0.0.1:2"}}
                users:
                  - {name: plain, user: {token: plain-token}}
                  - {name: tokenless, user: {}}
                  - {name: filed, user: {tokenFile: token}}
                  - {name: broken, user: {exec: {command: sh, args: [-c, 'echo s3cr3t']}}}
                  - name: plugged
                    user:
                      exec:
                        command: sh
                        env: [{name: PART, value: from-env}]
                        args: [-c, 'echo >&2; printf ''{"status": {"token": "%s %s"}}'' "$PART" "$0"', 'a $b;c']
                """).toString();
    }

    @Test
    void theClusterAndTheUserCanEachBeChosen() {
        flags.cluster = "two";
        assertThat(Kubeconfig.load(flags))
                .extracting(Config::getMasterUrl, Config::getNamespace, Config::getAutoOAuthToken)
                .containsExactly("https://127.0.0.1:2/", "shop", "plain-token");

        flags.user = "tokenless";
        assertThat(Kubeconfig.load(flags).refresh().getAutoOAuthToken()).isNull();
    }

    @Test
    void aTokenComesFromAFileOrAPluginWhoseArgumentsStayText() {
        flags.user = "filed";
        assertThat(Kubeconfig.load(flags).getOauthTokenProvider().getToken()).isEqualTo("from-file");
        flags.user = "plugged";
        assertThat(Kubeconfig.load(flags).getOauthTokenProvider().getToken()).isEqualTo("from-env a $b;c");
        flags.user = "broken";
        assertThatThrownBy(() -> Kubeconfig.load(flags))
                .hasMessageContaining("gave no credentials")
                .hasNoCause();
    }

    @Test
    void whatIsMissingIsNeverMadeUp() {
        flags.context = "usuall";
        assertThatThrownBy(() -> Kubeconfig.load(flags)).hasMessageContaining("Did you mean usual?");
        flags.context = "void";
        assertThatThrownBy(() -> Kubeconfig.load(flags)).hasMessageContaining("No cluster is configured");
    }
}
