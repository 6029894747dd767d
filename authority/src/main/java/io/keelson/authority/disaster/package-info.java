/// The ways back from a lost quorum, a restore of etcd, or the loss of a Volume.
@NullMarked
package io.keelson.authority.disaster;

import org.jspecify.annotations.NullMarked;
