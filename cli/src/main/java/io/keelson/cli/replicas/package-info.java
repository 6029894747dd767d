/// The verbs `promote` and `replace`.
@NullMarked
package io.keelson.cli.replicas;

import org.jspecify.annotations.NullMarked;
