/// The Java half of `./dev`.
@NullMarked
package io.keelson.devtools;

import org.jspecify.annotations.NullMarked;
