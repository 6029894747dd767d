/// The write-ahead log: group commits, segments, and the records that are not applied yet.
@NullMarked
package io.keelson.engine.store.wal;

import org.jspecify.annotations.NullMarked;
