/// The names, identity and format marker of a store's files, and the small files that are written whole.
@NullMarked
package io.keelson.engine.store.format;

import org.jspecify.annotations.NullMarked;
