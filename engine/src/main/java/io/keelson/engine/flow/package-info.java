/// The windows, timers and queues that pace a node's traffic. They decide when to act, never what is safe.
@NullMarked
package io.keelson.engine.flow;

import org.jspecify.annotations.NullMarked;
