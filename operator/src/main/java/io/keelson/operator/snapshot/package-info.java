/// Keeps the Snapshot objects true to the authority of their volume.
@NullMarked
package io.keelson.operator.snapshot;

import org.jspecify.annotations.NullMarked;
