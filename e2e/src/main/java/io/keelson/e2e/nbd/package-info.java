/// An NBD client that shares no code with the server.
@NullMarked
package io.keelson.e2e.nbd;

import org.jspecify.annotations.NullMarked;
