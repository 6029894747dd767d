package io.keelson.e2e.kubelets;

import static java.util.Objects.requireNonNull;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.NamespaceCluster;
import io.keelson.devtools.kubelets.Packages;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.opentest4j.TestAbortedException;

/// Gives the tests of a class one cluster with Keelson installed, and a new one after a failure.
class Testbed implements BeforeAllCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
    /// `./dev test` prints this file at its end.
    private static final Path NOTICE = Build.root().resolve("e2e/target/kubelets-not-run");

    private @Nullable Supplier<Cluster> provider;
    private @Nullable Packages packages;
    private @Nullable Installation installation;

    @Override
    public void beforeAll(ExtensionContext context) {
        Folders.delete(NOTICE);
        provider = chooseProvider();
        packages = Packages.build();
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Installation.class;
    }

    @Override
    public Installation resolveParameter(ParameterContext parameter, ExtensionContext context) {
        if (installation == null) {
            installation = new Installation(requireNonNull(provider).get(), requireNonNull(packages));
            setUp(installation);
        }
        return installation;
    }

    void setUp(Installation keelson) {
        keelson.setUp();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (installation != null && context.getExecutionException().isPresent()) {
            Path evidence = Build.root()
                    .resolve("e2e/target/failures")
                    .resolve(context.getRequiredTestMethod().getName());
            try {
                installation.saveEvidence(evidence);
                System.err.println("The cluster's resources, events and logs are in " + evidence);
            } finally {
                discardCluster();
            }
        }
    }

    @Override
    public void afterAll(ExtensionContext context) {
        discardCluster();
        if (packages != null) {
            packages.close();
        }
    }

    private void discardCluster() {
        if (installation != null) {
            Cluster cluster = installation.cluster();
            installation = null;
            cluster.close();
        }
    }

    Supplier<Cluster> chooseProvider() {
        Optional<String> againstNamespaces = "k3s".equals(System.getenv("KEELSON_PROVIDER"))
                ? Optional.of("kubelets: KEELSON_PROVIDER asks for k3s.")
                : NamespaceCluster.obstacle();
        if (againstNamespaces.isEmpty()) {
            return NamespaceCluster::up;
        }
        Optional<String> againstK3s = K3sCluster.obstacle();
        if (againstK3s.isEmpty()) {
            return K3sCluster::new;
        }
        throw notRun(
                "THE TESTS ON REAL KUBELETS DID NOT RUN, so the chart, the image and claims are untested.",
                againstNamespaces.get() + "\n" + againstK3s.get());
    }

    /// Skips the tests loudly, and fails them in CI.
    static RuntimeException notRun(String headline, String reasons) {
        String notice = "%1$s%n%2$s%n%3$s%1$s%n".formatted("!".repeat(100), headline, reasons.indent(2));
        Folders.write(NOTICE, notice);
        System.err.print(notice);
        return Boolean.parseBoolean(System.getenv("CI")) ? new Failure(notice) : new TestAbortedException(notice);
    }
}
