/// The Java half of `./dev`.
@NullMarked
package io.keelson.e2e;

import org.jspecify.annotations.NullMarked;
