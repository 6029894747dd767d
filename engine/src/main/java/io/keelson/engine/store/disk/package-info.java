/// What the stores of one disk share: its threads, its free space and their settings.
@NullMarked
package io.keelson.engine.store.disk;

import org.jspecify.annotations.NullMarked;
