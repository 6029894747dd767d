/// Serves attached volumes to NBD clients on unix sockets. Block devices get their end of the handshake here too.
@NullMarked
package io.keelson.agent.nbd;

import org.jspecify.annotations.NullMarked;
