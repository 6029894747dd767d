/// Where a new replica goes, what it is called, and how large a volume may be.
@NullMarked
package io.keelson.authority.placement;

import org.jspecify.annotations.NullMarked;
