package io.keelson.e2e.kubelets;

import io.keelson.devtools.kubelets.Installation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/// [ReleaseUpgrade] on the kernel's nbd driver.
@Tag("long")
@Tag("virtual")
@ExtendWith(VirtualUpgradeIT.Empty.class)
class VirtualUpgradeIT {
    static final class Empty extends VirtualTestbed {
        @Override
        void setUp(Installation keelson) {}
    }

    @Test
    void anUpgradeFromTheLastReleaseOnlyPausesWrites(Installation keelson) {
        ReleaseUpgrade.run(keelson, VirtualTestbed::install, "/dev/nbd");
    }
}
