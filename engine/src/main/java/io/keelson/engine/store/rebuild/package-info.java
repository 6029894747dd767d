/// Both ends of a rebuild, which copies views of one store into another.
@NullMarked
package io.keelson.engine.store.rebuild;

import org.jspecify.annotations.NullMarked;
