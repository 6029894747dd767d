/// Where the volume's blocks and its snapshots lie: chunks, slots, the map and the checksums.
@NullMarked
package io.keelson.engine.store.extent;

import org.jspecify.annotations.NullMarked;
