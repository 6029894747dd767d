/// What the planner is given, and the plan that it gives back.
@NullMarked
package io.keelson.authority.plan;

import org.jspecify.annotations.NullMarked;
