/// The only part of the agent that knows Kubernetes. It hands authorities and orders to the node, and publishes what
/// the node reports. Nothing here is on the I/O path, and nothing here writes a Volume.
@NullMarked
package io.keelson.agent.cluster;

import org.jspecify.annotations.NullMarked;
