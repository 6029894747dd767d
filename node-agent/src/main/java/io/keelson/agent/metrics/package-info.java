/// What an agent tells Prometheus. It is worked out at each scrape, from a copy of the loop's own counts.
@NullMarked
package io.keelson.agent.metrics;

import org.jspecify.annotations.NullMarked;
