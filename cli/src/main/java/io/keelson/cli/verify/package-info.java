/// The verb `verify`.
@NullMarked
package io.keelson.cli.verify;

import org.jspecify.annotations.NullMarked;
