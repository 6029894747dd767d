/// The FUSE pod, a program of its own: block devices for a kernel with no nbd driver. It outlives upgrades of the
/// agent.
@NullMarked
package io.keelson.agent.fuse;

import org.jspecify.annotations.NullMarked;
