/// This node's key and the keys of its peers, and the files that keep them across a restart.
@NullMarked
package io.keelson.agent.trust;

import org.jspecify.annotations.NullMarked;
