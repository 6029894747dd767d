/// The values that clients, the wire, the log and the store share: blocks, records and views of a volume.
@NullMarked
package io.keelson.engine.block;

import org.jspecify.annotations.NullMarked;
