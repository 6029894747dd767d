/// The verbs `status` and `verify`.
@NullMarked
package io.keelson.cli.status;

import org.jspecify.annotations.NullMarked;
