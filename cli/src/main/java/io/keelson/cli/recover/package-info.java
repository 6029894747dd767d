/// The verbs for after a loss: of a volume's replicas, of Keelson's objects, or of its operator.
@NullMarked
package io.keelson.cli.recover;

import org.jspecify.annotations.NullMarked;
