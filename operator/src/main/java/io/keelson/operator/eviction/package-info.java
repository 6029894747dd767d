/// Ends the pods that can no longer use their volume: on a lost node, on a dead device, or with their I/O held.
@NullMarked
package io.keelson.operator.eviction;

import org.jspecify.annotations.NullMarked;
