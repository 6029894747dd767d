/// Puts volumes behind PersistentVolumeClaims. It does the work of the CSI sidecars, by their conventions.
@NullMarked
package io.keelson.operator.claims;

import org.jspecify.annotations.NullMarked;
