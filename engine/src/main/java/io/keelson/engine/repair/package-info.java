/// Finds damaged blocks by scrubs and reads, and repairs them from the other replicas.
@NullMarked
package io.keelson.engine.repair;

import org.jspecify.annotations.NullMarked;
