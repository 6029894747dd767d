/// Images in and out: through the agent's port for `kubectl keelson`, and from a replica's directory with no cluster.
@NullMarked
package io.keelson.agent.transfer;

import org.jspecify.annotations.NullMarked;
