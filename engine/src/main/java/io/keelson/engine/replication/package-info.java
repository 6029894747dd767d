/// Primaries, followers and their recovery sessions. All of it runs on the loop and starts no thread.
@NullMarked
package io.keelson.engine.replication;

import org.jspecify.annotations.NullMarked;
