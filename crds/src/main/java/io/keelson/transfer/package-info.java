/// What the agent and the plugin both know of moving an image: the frames between them, how a key is pinned, and how
/// an image is written. It needs the JDK alone.
@NullMarked
package io.keelson.transfer;

import org.jspecify.annotations.NullMarked;
