/// `kubectl keelson`. Each verb has a package of its own, and builds on `base`.
@NullMarked
package io.keelson.cli;

import org.jspecify.annotations.NullMarked;
