/// The custom resources, and their mapping to the records of `io.keelson.authority`. The CRDs and the reference page
/// are generated from these types.
@NullMarked
package io.keelson.crds;

import org.jspecify.annotations.NullMarked;
