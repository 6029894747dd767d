/// What each system reached at each job, as tables and as a chart.
@NullMarked
package io.keelson.devtools.bench.scores;

import org.jspecify.annotations.NullMarked;
