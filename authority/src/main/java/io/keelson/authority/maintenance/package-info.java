/// Decisions about a whole node: drains, evacuations and upgrades.
@NullMarked
package io.keelson.authority.maintenance;

import org.jspecify.annotations.NullMarked;
