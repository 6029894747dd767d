/// The benchmark: Keelson beside its peers, on one machine and in one run. This package has its sections.
@NullMarked
package io.keelson.devtools.bench;

import org.jspecify.annotations.NullMarked;
