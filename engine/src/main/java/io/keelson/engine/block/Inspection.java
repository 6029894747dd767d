package io.keelson.engine.block;

import java.util.List;
import java.util.Optional;

/// The regions that hold data, from where an inspection began up to `endRegion`.
///
/// @param readBytes how much of it had to be read from the disk
public record Inspection(long endRegion, long readBytes, List<RegionCopy> regions) {
    public Optional<RegionCopy> region(long index) {
        return regions.stream().filter(region -> region.index() == index).findFirst();
    }
}
