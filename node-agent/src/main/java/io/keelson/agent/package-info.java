/// The agent's process: its flags and files, and the wiring of the node to real disks, sockets and the cluster.
@NullMarked
package io.keelson.agent;

import org.jspecify.annotations.NullMarked;
