/// How the operator and the agents talk to the API server.
@NullMarked
package io.keelson.kube;

import org.jspecify.annotations.NullMarked;
