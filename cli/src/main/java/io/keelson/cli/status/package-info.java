/// The verb `status`.
@NullMarked
package io.keelson.cli.status;

import org.jspecify.annotations.NullMarked;
