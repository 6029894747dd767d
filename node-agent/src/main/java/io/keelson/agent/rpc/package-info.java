/// How the agent and the mounter of a node call each other: gRPC over unix sockets that only root can reach.
@NullMarked
package io.keelson.agent.rpc;

import org.jspecify.annotations.NullMarked;
