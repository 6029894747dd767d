package io.keelson.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.rbac.ClusterRoleBinding;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.keelson.kube.Api;
import io.keelson.kube.Outage;
import io.keelson.kube.Release;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Releases the finalizers when the operator is removed for good, which its Deployment or its namespace shows. A
/// restart, an upgrade or a scaling to zero releases nothing.
///
/// It is also an interceptor for the operator's own client, whose controllers would put the finalizers back.
final class Uninstall extends ClusterController implements Interceptor {
    private static final Logger LOG = LoggerFactory.getLogger(Uninstall.class);

    /// The chart's hook gives these rights as `helm uninstall` takes the others away.
    private static final String LAST_RIGHTS = "keelson-uninstall";

    /// Another operator notices within a second, and until then puts finalizers back.
    private static final Duration QUIET = Duration.ofSeconds(3);

    private static final Duration PAUSE = Duration.ofMillis(500);

    /// The pod's grace period.
    private static final Duration RELEASE_TIMEOUT = Duration.ofSeconds(60);

    private final String deployment;
    private final Runnable exit;
    private volatile boolean leaving;

    /// @param api one that this does not intercept
    /// @param exit ends the process
    Uninstall(ApiClient api, String deployment, Runnable exit, Clock clock) {
        super("see whether Keelson is being removed", api, clock);
        this.exit = exit;
        this.deployment = deployment;
    }

    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
        if (leaving && !request.method().equals("GET")) {
            throw new KubernetesClientException("Keelson is being removed");
        }
    }

    /// The operator may read its Deployment and its namespace, but not watch them.
    @Override
    protected void round() {
        check();
        repeatAfter(POLL_INTERVAL);
    }

    /// For the moments when no round can be waited for: before anything is installed, and at the end.
    void checkOnce() {
        try {
            check();
        } catch (RuntimeException failure) {
            LOG.debug("Cannot see whether Keelson is being removed", failure);
        }
    }

    /// Ends the process if Keelson is being removed.
    private synchronized void check() {
        if (!isRemoved()) {
            return;
        }
        leaving = true;
        LOG.info("Keelson is being removed. Releasing its finalizers; all data stays.");
        try {
            if (release()) {
                LOG.info("The finalizers are released");
                giveUpRights();
            }
        } catch (KubernetesClientException failure) {
            LOG.debug("Another operator has given up the rights", failure);
        } finally {
            exit.run();
        }
    }

    /// The namespace comes first: once it is going, so is the right to read the Deployment.
    private boolean isRemoved() {
        return isGoing(api.get(Namespace.class, api.client().getNamespace()))
                || isGoing(api.get(Deployment.class, deployment));
    }

    private static boolean isGoing(Optional<? extends HasMetadata> object) {
        return object.stream().allMatch(HasMetadata::isMarkedForDeletion);
    }

    /// Returns false if that was cut short, as by a new install, or by another operator that has finished.
    private boolean release() {
        var outage = new Outage("release the finalizers");
        Instant end = clock.monotonic().plus(RELEASE_TIMEOUT);
        Instant lastFound = clock.monotonic();
        while (clock.monotonic().isBefore(lastFound.plus(QUIET))) {
            try {
                if (!isRemoved() || clock.monotonic().isAfter(end)) {
                    return false;
                }
                lastFound = new Release(api.client()).sweep() > 0 ? clock.monotonic() : lastFound;
            } catch (KubernetesClientException failure) {
                if (Api.denied(failure) || clock.monotonic().isAfter(end)) {
                    LOG.info("Lost the API server. If a deletion hangs, run kubectl keelson release.");
                    return false;
                }
                outage.failed(failure);
                lastFound = clock.monotonic();
            }
            LockSupport.parkNanos(PAUSE.toNanos());
        }
        return true;
    }

    /// Deleting either object ends the right to delete the other, so the role is left to the garbage collector.
    private void giveUpRights() {
        api.get(ClusterRoleBinding.class, LAST_RIGHTS).ifPresent(binding -> {
            String uid = binding.getMetadata().getUid();
            String patch = """
                    {"metadata": {"ownerReferences": [{"apiVersion": "%s", "kind": "%s", "name": "%s", "uid": "%s"}]}}""".formatted(binding.getApiVersion(), binding.getKind(), LAST_RIGHTS, uid);
            var role = api.client().rbac().clusterRoles().withName(LAST_RIGHTS);
            role.patch(PatchContext.of(PatchType.JSON_MERGE), patch);
            api.client().resource(binding).delete();
        });
    }
}
