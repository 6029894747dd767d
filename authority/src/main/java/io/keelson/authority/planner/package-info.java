/// The entry point, and the order of all steps.
@NullMarked
package io.keelson.authority.planner;

import org.jspecify.annotations.NullMarked;
