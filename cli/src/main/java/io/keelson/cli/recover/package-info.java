/// The verbs for after the API server has lost Keelson's objects, or its operator.
@NullMarked
package io.keelson.cli.recover;

import org.jspecify.annotations.NullMarked;
