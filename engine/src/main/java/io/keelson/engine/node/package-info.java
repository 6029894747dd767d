/// Joins the replicas and attachments of one node to its network and to the authority.
@NullMarked
package io.keelson.engine.node;

import org.jspecify.annotations.NullMarked;
