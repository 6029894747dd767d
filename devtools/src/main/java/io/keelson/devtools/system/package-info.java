/// Processes, files and ports of the machine that a local cluster runs on.
@NullMarked
package io.keelson.devtools.system;

import org.jspecify.annotations.NullMarked;
