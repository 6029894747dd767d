/// The data directories: which disk each holds, whether it is there, and how full it is.
@NullMarked
package io.keelson.agent.disks;

import org.jspecify.annotations.NullMarked;
