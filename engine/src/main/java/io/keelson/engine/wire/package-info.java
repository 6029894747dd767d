/// The messages between agents, and their binary form. The buffers in a message are lent for the length of a call.
@NullMarked
package io.keelson.engine.wire;

import org.jspecify.annotations.NullMarked;
