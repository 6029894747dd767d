/// Reads of the live volume: recent records laid over the extent.
@NullMarked
package io.keelson.engine.store.read;

import org.jspecify.annotations.NullMarked;
