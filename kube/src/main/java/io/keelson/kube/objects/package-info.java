/// Builds and reads the objects and values that several of Keelson's programs must agree on.
@NullMarked
package io.keelson.kube.objects;

import org.jspecify.annotations.NullMarked;
