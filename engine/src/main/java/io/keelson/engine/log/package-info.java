/// The commit path of one epoch: the primary numbers records, sends them to the other replicas, and commits them.
/// Other packages see it as a [io.keelson.engine.log.ReplicatedLog].
@NullMarked
package io.keelson.engine.log;

import org.jspecify.annotations.NullMarked;
