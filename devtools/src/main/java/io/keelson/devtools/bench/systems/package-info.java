/// The systems that the benchmark starts and measures: Keelson, its peers and the bare disk.
@NullMarked
package io.keelson.devtools.bench.systems;

import org.jspecify.annotations.NullMarked;
