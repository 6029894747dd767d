/// Keelson as people install it: the chart and the image, on a cluster of real kubelets.
@NullMarked
package io.keelson.devtools.kubelets;

import org.jspecify.annotations.NullMarked;
