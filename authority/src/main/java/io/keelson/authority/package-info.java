/// Pure decisions about a volume. Nothing here does I/O, reads a clock or knows Kubernetes.
@NullMarked
package io.keelson.authority;

import org.jspecify.annotations.NullMarked;
