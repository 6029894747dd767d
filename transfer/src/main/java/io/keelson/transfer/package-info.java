/// What the agent and the plugin both know of moving an image: the frames between them, how a key is made and pinned,
/// and how an image is written. It knows nothing of Kubernetes.
@NullMarked
package io.keelson.transfer;

import org.jspecify.annotations.NullMarked;
