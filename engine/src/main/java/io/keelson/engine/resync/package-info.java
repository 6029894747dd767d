/// Catch-ups and rebuilds. A [io.keelson.engine.resync.Session] is the primary's side of one, and an
/// [io.keelson.engine.resync.IncomingSession] the replica's. Neither decides what a replica needs.
@NullMarked
package io.keelson.engine.resync;

import org.jspecify.annotations.NullMarked;
