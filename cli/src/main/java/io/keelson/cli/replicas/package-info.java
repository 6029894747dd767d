/// The verbs that move replicas: `promote`, `replace` and `evacuate`.
@NullMarked
package io.keelson.cli.replicas;

import org.jspecify.annotations.NullMarked;
