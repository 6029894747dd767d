/// Blocking work on a store that no replica has open: recovery, migration, and reading it as it lies.
@NullMarked
package io.keelson.engine.store.offline;

import org.jspecify.annotations.NullMarked;
