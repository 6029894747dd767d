/// Serves attached volumes to NBD clients on unix sockets.
@NullMarked
package io.keelson.agent.nbd;

import org.jspecify.annotations.NullMarked;
