package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.kubelets.Writer;
import io.keelson.devtools.kubelets.Writer.Acknowledgement;
import java.util.List;

/// What must hold of a [Writer].
final class Writes {
    private Writes() {}

    /// It still writes, in the container that it began with, and all that was acknowledged is on the volume.
    static void assertOnlyPaused(Writer writer, Resource pod) {
        assertKept(writer, pod, writer.awaitProgress(pod));
        assertNeverFailed(writer.kubectl(), pod);
    }

    static void assertKept(Writer writer, Resource pod, List<Acknowledgement> acknowledged) {
        assertThat(writer.journal(pod)).startsWith(entries(acknowledged).toArray(String[]::new));
    }

    static void assertNeverFailed(Kubectl kubectl, Resource pod) {
        Resource now = kubectl.get("pod", pod.name());
        assertThat(now.is("Ready")).as("%s", now).isTrue();
        assertThat(now.number("/status/containerStatuses/0/restartCount"))
                .as("%s", now)
                .isZero();
    }

    static List<String> entries(List<Acknowledgement> acknowledgements) {
        return acknowledgements.stream().map(Acknowledgement::entry).toList();
    }
}
