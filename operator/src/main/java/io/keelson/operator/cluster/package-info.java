/// What the operator knows of the cluster: the watches that all controllers share, and what is read from them.
@NullMarked
package io.keelson.operator.cluster;

import org.jspecify.annotations.NullMarked;
