/// Moves settled records from the WAL into the extent, and makes that durable.
@NullMarked
package io.keelson.engine.store.checkpoint;

import org.jspecify.annotations.NullMarked;
