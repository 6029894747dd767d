/// The sections that measure how a store lays out its data: speed, space and memory under snapshots.
@NullMarked
package io.keelson.devtools.bench.store;

import org.jspecify.annotations.NullMarked;
