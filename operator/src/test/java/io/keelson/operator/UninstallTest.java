package io.keelson.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class UninstallTest extends MockClusterTest {
    @Test
    void finalizersAreReleasedOnlyOnceTheDeploymentIsDeleted() {
        create(Namespace.class, "metadata: {name: keelson}");
        Deployment deployment = create(Deployment.class, "metadata: {name: operator}");
        Volume volume = create(demo());
        var ended = new AtomicBoolean();
        start(new Uninstall(api, "operator", () -> ended.set(true), clock));
        runFor(3);
        assertThat(read(volume).getFinalizers()).containsExactly(Names.FINALIZER);

        client.resource(deployment).delete();
        await(() -> {
            clock.advance(Duration.ofMillis(50));
            return ended.get();
        });

        assertThat(read(volume).getFinalizers()).isEmpty();
    }
}
