/// The steps that begin an epoch and name its primary.
@NullMarked
package io.keelson.authority.election;

import org.jspecify.annotations.NullMarked;
