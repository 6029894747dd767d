package io.keelson.cli.transfer;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.crds.Transfer;
import io.keelson.kube.Api;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.LoggerFactory;

/// A Transfer that this process holds. It is renewed until closed, and the operator ends it if the process dies.
final class TransferLease {
    static final Duration RENEWAL = Duration.ofSeconds(1);

    private final Cluster cluster;
    private final Dialer dialer;
    private final Transfer transfer;
    private final ScheduledExecutorService renewer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().factory());
    private long renewals;

    TransferLease(Cluster cluster, Dialer dialer, Transfer.Grant grant, Cleanup cleanup) {
        this.cluster = cluster;
        this.dialer = dialer;
        String direction = grant.direction().name().toLowerCase(Locale.ROOT);
        int random = ThreadLocalRandom.current().nextInt();
        String name = "%s-%s-%08x".formatted(grant.volume(), direction, random);
        transfer = cluster.client().resource(Transfer.of(name, grant)).create();
        cleanup.add(this::end);
        var _ = renewer.scheduleWithFixedDelay(this::renew, RENEWAL.toMillis(), RENEWAL.toMillis(), MILLISECONDS);
    }

    String name() {
        return nameOf(transfer);
    }

    FrameChannel dial(String node, Retries retries) throws RetryableException {
        return dialer.dial(cluster, node, retries.silence());
    }

    void requireHeld() {
        Transfer live = cluster.find(Transfer.class, name()).orElse(null);
        if (live == null || live.isMarkedForDeletion()) {
            throw Exit.FAILED.because(
                    "The Transfer %s was deleted: by a person, or since this process stood still for a minute. Run the command again."
                            .formatted(name()));
        }
    }

    private void renew() {
        try {
            Api.mergeSpec(cluster.client(), transfer, Map.of("renewals", ++renewals));
        } catch (KubernetesClientException failure) {
            // Data moves without the API server, and a Transfer that is gone ends its connection.
            LoggerFactory.getLogger(TransferLease.class).debug("Cannot renew {}", name(), failure);
        }
    }

    private void end() {
        renewer.shutdown();
        cluster.client().resource(transfer).delete();
    }
}
