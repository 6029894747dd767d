/// Plans each volume, writes its authority, keeps its other objects in step, and finishes what outlives them.
@NullMarked
package io.keelson.operator.volume;

import org.jspecify.annotations.NullMarked;
