/// The real loop and disks, and the socket plumbing that the NBD server and the peer transport share.
@NullMarked
package io.keelson.agent.linux;

import org.jspecify.annotations.NullMarked;
