/// Links between agents: frames over mutual TLS with pinned keys.
@NullMarked
package io.keelson.agent.transport;

import org.jspecify.annotations.NullMarked;
