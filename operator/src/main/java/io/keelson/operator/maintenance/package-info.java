/// Evacuations, drains and upgrades: what is decided for a whole node, over all its volumes.
@NullMarked
package io.keelson.operator.maintenance;

import org.jspecify.annotations.NullMarked;
