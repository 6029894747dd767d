/// The verb `salvage`.
@NullMarked
package io.keelson.cli.salvage;

import org.jspecify.annotations.NullMarked;
