/// The steps that size a volume, place, name, replace and retire its replicas, and change the voters.
@NullMarked
package io.keelson.authority.membership;

import org.jspecify.annotations.NullMarked;
