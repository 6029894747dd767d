/// The steps that take and drop snapshots, and fill a volume from its source.
@NullMarked
package io.keelson.authority.snapshot;

import org.jspecify.annotations.NullMarked;
