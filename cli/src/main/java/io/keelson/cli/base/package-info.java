/// What all verbs share: kubectl's flags, the cluster, the terminal, waiting, and exit codes.
@NullMarked
package io.keelson.cli.base;

import org.jspecify.annotations.NullMarked;
