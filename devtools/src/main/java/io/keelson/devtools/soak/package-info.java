/// Real processes under random faults, checked from outside.
@NullMarked
package io.keelson.devtools.soak;

import org.jspecify.annotations.NullMarked;
