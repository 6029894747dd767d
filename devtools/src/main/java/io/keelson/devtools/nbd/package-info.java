/// An NBD client that shares no code with the server.
@NullMarked
package io.keelson.devtools.nbd;

import org.jspecify.annotations.NullMarked;
