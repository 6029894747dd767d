/// `kubectl keelson`, and its completion in the shell. Related verbs share a package, and build on `base`.
@NullMarked
package io.keelson.cli;

import org.jspecify.annotations.NullMarked;
