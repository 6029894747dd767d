/// Puts volumes behind PersistentVolumeClaims. It does the work of the CSI provisioner and attacher sidecars, by their
/// conventions, and moves pods off lost nodes.
///
/// Any number of operators may run it at once. Watches only say when to look: what takes a disk or data away rests on
/// live reads, and every change is made on condition of the `resourceVersion` that was read.
@NullMarked
package io.keelson.operator.claims;

import org.jspecify.annotations.NullMarked;
