/// Processes, files and ports of the machine that a local cluster runs on.
@NullMarked
package io.keelson.e2e.system;

import org.jspecify.annotations.NullMarked;
