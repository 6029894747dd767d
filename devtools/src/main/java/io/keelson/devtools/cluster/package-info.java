/// A whole Keelson cluster as plain processes on loopback, for people, tests and the benchmark alike.
@NullMarked
package io.keelson.devtools.cluster;

import org.jspecify.annotations.NullMarked;
