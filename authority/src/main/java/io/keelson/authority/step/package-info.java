/// What a step of the planner reads, what it may decide, and how that is applied.
@NullMarked
package io.keelson.authority.step;

import org.jspecify.annotations.NullMarked;
