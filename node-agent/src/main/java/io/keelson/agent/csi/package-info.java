/// The kubelet's side of a volume: the CSI Identity and Node services, and their registration.
@NullMarked
package io.keelson.agent.csi;

import org.jspecify.annotations.NullMarked;
