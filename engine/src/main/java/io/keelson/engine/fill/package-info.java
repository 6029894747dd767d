/// Fills a new volume with data from elsewhere: a snapshot of another volume, or an imported image.
@NullMarked
package io.keelson.engine.fill;

import org.jspecify.annotations.NullMarked;
