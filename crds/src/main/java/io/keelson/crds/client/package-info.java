/// How the operator and the agents talk to the API server.
@NullMarked
package io.keelson.crds.client;

import org.jspecify.annotations.NullMarked;
