/// The benchmark: Keelson beside its peers, on one machine and in one run.
@NullMarked
package io.keelson.e2e.bench;

import org.jspecify.annotations.NullMarked;
