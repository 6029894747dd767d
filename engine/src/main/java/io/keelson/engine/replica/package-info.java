/// The life of one replica on a node: its store's opening and closing, its promises, and its role in each epoch.
@NullMarked
package io.keelson.engine.replica;

import org.jspecify.annotations.NullMarked;
