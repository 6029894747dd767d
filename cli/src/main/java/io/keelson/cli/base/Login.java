package io.keelson.cli.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/// A user's `exec` plugin or `tokenFile`. Fabric8 ignores the file, and runs the plugin through a shell, with its
/// prompts and warnings mixed into its answer.
final class Login {
    private static final Duration MARGIN = Duration.ofSeconds(10);
    private static final Duration FILE_LIFE = Duration.ofMinutes(1);

    private final Supplier<JsonNode> source;
    private JsonNode status = JsonNodeFactory.instance.missingNode();
    private Instant expiry = Instant.MIN;

    private Login(Supplier<JsonNode> source) {
        this.source = source;
    }

    /// Leaves the user with nothing for Fabric8 to run.
    static Optional<Login> takeFrom(NamedAuthInfo named) {
        AuthInfo user = requireNonNullElse(named.getUser(), new AuthInfo());
        // Fabric8 notes each entry's file on the entry, and tells it only of a context.
        var context = new NamedContext();
        context.setAdditionalProperties(named.getAdditionalProperties());
        Path file = KubeConfigUtils.getFileWithNamedAuthInfo(context).toPath();
        ExecConfig exec = user.getExec();
        user.setExec(null);
        if (exec != null) {
            return Optional.of(new Login(() -> run(exec, file)));
        }
        return Optional.ofNullable(user.getTokenFile()).map(path -> new Login(() -> read(file.resolveSibling(path))));
    }

    void applyTo(Config config) {
        JsonNode first = current();
        if (first.hasNonNull("clientKeyData")) {
            config.setClientCertData(first.path("clientCertificateData").asText());
            config.setClientKeyData(first.path("clientKeyData").asText());
            config.setClientKeyAlgo(Config.getKeyAlgorithm(null, config.getClientKeyData()));
        }
        if (first.hasNonNull("token")) {
            config.setOauthTokenProvider(() -> current().path("token").asText());
        }
    }

    private synchronized JsonNode current() {
        if (Instant.now().plus(MARGIN).isAfter(expiry)) {
            status = source.get();
            JsonNode time = status.path("expirationTimestamp");
            expiry = time.isTextual() ? Instant.parse(time.asText()) : Instant.MAX;
        }
        return status;
    }

    private static JsonNode read(Path tokenFile) {
        try {
            return JsonNodeFactory.instance
                    .objectNode()
                    .put("token", Files.readString(tokenFile).strip())
                    .put("expirationTimestamp", Instant.now().plus(FILE_LIFE).toString());
        } catch (IOException failure) {
            throw new VerbException(
                    Exit.NO_ACCESS, "The kubeconfig's tokenFile " + tokenFile + " cannot be read.", failure);
        }
    }

    /// The plugin gets no standard input, which may be a disk image.
    private static JsonNode run(ExecConfig exec, Path kubeconfig) {
        String program = exec.getCommand().contains("/")
                ? kubeconfig.toAbsolutePath().resolveSibling(exec.getCommand()).toString()
                : exec.getCommand();
        var builder = new ProcessBuilder(program)
                .redirectInput(new File("/dev/null"))
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.command().addAll(requireNonNullElse(exec.getArgs(), List.of()));
        Map<String, String> environment = builder.environment();
        if (exec.getEnv() != null) {
            exec.getEnv().forEach(variable -> environment.put(variable.getName(), variable.getValue()));
        }
        var request = Map.of(
                "apiVersion", String.valueOf(exec.getApiVersion()),
                "kind", "ExecCredential",
                "spec", Map.of("interactive", false));
        environment.put("KUBERNETES_EXEC_INFO", Documents.json(request));
        String advice = "The kubeconfig's credential plugin %s gave no credentials. Check it with kubectl version."
                .formatted(program);
        try {
            Process process = builder.start();
            String answer = new String(process.getInputStream().readAllBytes(), UTF_8);
            return Documents.parse(process.onExit().join().exitValue() == 0 ? answer : "{}")
                    .required("status");
        } catch (IOException | VerbException | IllegalArgumentException _) {
            // The cause might quote a token.
            throw Exit.NO_ACCESS.because(advice);
        }
    }
}
