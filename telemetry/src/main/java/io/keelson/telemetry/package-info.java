/// How the agent and the operator serve metrics and write logs.
@NullMarked
package io.keelson.telemetry;

import org.jspecify.annotations.NullMarked;
