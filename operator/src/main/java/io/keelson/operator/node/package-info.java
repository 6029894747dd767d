/// Looks after each node: whether its agent lives, its key, its label, and the Events about its disks.
@NullMarked
package io.keelson.operator.node;

import org.jspecify.annotations.NullMarked;
