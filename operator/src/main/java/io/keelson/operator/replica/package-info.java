/// Keeps the objects of each replica, its Replica and its Sessions, in step with its volume.
@NullMarked
package io.keelson.operator.replica;

import org.jspecify.annotations.NullMarked;
