package io.keelson.agent.csi;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/// The kubelet may know its directory by another name than the mounter does, and may not see all mounts in it.
class KubeletDirectoryTest extends NodeFixture {
    @Test
    void aPathThroughAnotherNameOfTheDirectoryIsFound() throws IOException {
        Path ownTarget = target;
        useName(Files.createSymbolicLink(directory.resolve("link"), kubelet));

        use(EXT4);

        assertThat(Mount.at(ownTarget)).isPresent();
        assertThat(usage()).isNotEmpty();
        release();
        assertThat(Mount.at(ownTarget)).isEmpty();
        assertThat(driver.list()).isEmpty();
    }

    @Test
    void aMountThatDoesNotReachTheKubeletIsUndoneAndRefused() throws IOException {
        Path ownStaging = staging;
        Path ownTarget = target;
        Path alias = Files.createDirectory(directory.resolve("alias"));
        Programs.run("mount", "--bind", "--make-private", kubelet.toString(), alias.toString());
        useName(alias);

        assertRefused(Status.FAILED_PRECONDITION, "does not reach the kubelet at " + staging, () -> stage(EXT4));
        assertThat(Mount.at(ownStaging)).isEmpty();
        assertThat(driver.list()).isEmpty();

        assertRefused(Status.FAILED_PRECONDITION, "does not reach the kubelet", () -> publish(RAW, false));
        assertThat(ownTarget).doesNotExist();
    }

    @Test
    void aDirectoryThatLinksOutOfTheKubeletsIsRefusedByItsRealName() throws IOException {
        stage(EXT4);
        Path elsewhere = Files.move(kubelet.resolve("pods"), directory.resolve("elsewhere"));
        Files.createSymbolicLink(kubelet.resolve("pods"), elsewhere);

        assertRefused(Status.FAILED_PRECONDITION, elsewhere.toString(), () -> publish(EXT4, false));
        assertThat(target).doesNotExist();
        unpublish();
    }

    @Test
    void noParentIsMadeForAPathThatTheKubeletHasNotPrepared() {
        staging = directory.resolve("other/staging");

        assertRefused(Status.FAILED_PRECONDITION, "kubeletDirectory", () -> stage(EXT4));
        assertThat(directory.resolve("other")).doesNotExist();
        assertThat(volume.usedBytes()).isZero();
    }

    private void useName(Path name) {
        staging = name.resolve(kubelet.relativize(staging));
        target = name.resolve(kubelet.relativize(target));
    }
}
