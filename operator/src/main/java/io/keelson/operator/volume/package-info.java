/// Plans each volume and writes its authority, and finishes what outlives a Volume or its Transfer.
@NullMarked
package io.keelson.operator.volume;

import org.jspecify.annotations.NullMarked;
