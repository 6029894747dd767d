/// The authority of a volume, what people ask of it and what agents report. Agents need no other package of this
/// module, and this one uses none of them. Nothing in the module does I/O, reads a clock or calls Kubernetes.
///
/// A record with descriptions on its components also stands in a custom resource, whose schema is generated from them.
@NullMarked
package io.keelson.authority;

import org.jspecify.annotations.NullMarked;
