/// Completion in the shell.
@NullMarked
package io.keelson.cli.completion;

import org.jspecify.annotations.NullMarked;
