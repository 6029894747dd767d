/// The verb `evacuate`.
@NullMarked
package io.keelson.cli.evacuate;

import org.jspecify.annotations.NullMarked;
