/// How a volume is doing once the steps have decided, and the plan that says so.
@NullMarked
package io.keelson.authority.status;

import org.jspecify.annotations.NullMarked;
