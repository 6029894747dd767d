/// The mounter, a program of its own: the CSI Identity and Node services, and all else that may wait on a device.
@NullMarked
package io.keelson.agent.csi;

import org.jspecify.annotations.NullMarked;
