/// The client's end of a volume: it holds each request until a primary has answered it.
@NullMarked
package io.keelson.engine.client;

import org.jspecify.annotations.NullMarked;
