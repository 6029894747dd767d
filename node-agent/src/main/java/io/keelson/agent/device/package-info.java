/// Makes attached volumes block devices of this node. Calls here block, unless they say that they are for the loop.
@NullMarked
package io.keelson.agent.device;

import org.jspecify.annotations.NullMarked;
