/// The operator: it observes, asks `io.keelson.authority` and writes the answer down. Any number may run at once.
@NullMarked
package io.keelson.operator;

import org.jspecify.annotations.NullMarked;
