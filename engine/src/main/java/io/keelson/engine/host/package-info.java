/// All that the data path asks of its machine: a loop with a clock, disks and a network. The agent supplies real
/// ones and the simulator fake ones, so both run the same code.
@NullMarked
package io.keelson.engine.host;

import org.jspecify.annotations.NullMarked;
