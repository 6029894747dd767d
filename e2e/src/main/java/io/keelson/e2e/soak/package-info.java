/// Real processes under random faults, checked from outside.
@NullMarked
package io.keelson.e2e.soak;

import org.jspecify.annotations.NullMarked;
