/// The steps that add, replace and retire replicas, and change the voters.
@NullMarked
package io.keelson.authority.membership;

import org.jspecify.annotations.NullMarked;
