/// Answers the kubelet's probes, and shows the cluster's resources to Prometheus.
@NullMarked
package io.keelson.operator.metrics;

import org.jspecify.annotations.NullMarked;
