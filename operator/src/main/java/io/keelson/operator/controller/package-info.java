/// The one way to write a controller: a reconciler of the Java Operator SDK, on a watch that it shares with the others,
/// and on a clock that it is given.
///
/// Any number of operators run at once, and there is no leader: a failover must never wait for the lease of an operator
/// that died with the primary. So watches only say when to look. What takes a disk or data away rests on live reads,
/// and every change is made on condition of the `resourceVersion` that was read.
@NullMarked
package io.keelson.operator.controller;

import org.jspecify.annotations.NullMarked;
