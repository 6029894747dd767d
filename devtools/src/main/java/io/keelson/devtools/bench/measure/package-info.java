/// What every section of the benchmark measures with: loads, clocks, scratch space and the report.
@NullMarked
package io.keelson.devtools.bench.measure;

import org.jspecify.annotations.NullMarked;
