/// The benchmark: Keelson beside its peers, on one machine and in one run.
@NullMarked
package io.keelson.devtools.bench;

import org.jspecify.annotations.NullMarked;
