package io.keelson.e2e.kubelets;

import io.keelson.devtools.kubelets.Installation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/// [ReleaseUpgrade] on FUSE devices.
@Tag("long")
@ExtendWith(ReleaseUpgradeIT.Empty.class)
class ReleaseUpgradeIT {
    static final class Empty extends Testbed {
        @Override
        void setUp(Installation keelson) {}
    }

    @Test
    void anUpgradeFromTheLastReleaseOnlyPausesWrites(Installation keelson) {
        ReleaseUpgrade.run(keelson, Installation::install, "/dev/loop");
    }
}
