/// Joins the replicas and attachments of one node to its network and to the authority.
@NullMarked
package io.keelson.agent.node;

import org.jspecify.annotations.NullMarked;
