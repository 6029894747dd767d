/// The verbs `import` and `export`.
@NullMarked
package io.keelson.cli.transfer;

import org.jspecify.annotations.NullMarked;
