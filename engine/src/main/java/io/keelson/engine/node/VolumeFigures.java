package io.keelson.engine.node;

import io.keelson.engine.client.Traffic;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.replica.PrimaryFigures;
import io.keelson.engine.resync.SessionReport;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// A copy of what one node has measured of one volume.
///
/// @param claim `namespace/name`
/// @param traffic empty unless the volume is attached here
/// @param primary present if the volume is led here
public record VolumeFigures(
        String name,
        @Nullable String claim,
        List<Traffic.Figures> traffic,
        @Nullable PrimaryFigures primary,
        Map<RotFinding.Kind, Long> rot,
        Sessions sessions) {

    /// Those that this node has led.
    ///
    /// @param recent the latest of each replica, while it runs and for some minutes afterwards
    public record Sessions(long completed, long failed, long sentBytes, List<SessionReport> recent) {}
}
