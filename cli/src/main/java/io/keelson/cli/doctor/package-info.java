/// The verb `doctor`, and the verb `report`, which packs its findings with the evidence.
@NullMarked
package io.keelson.cli.doctor;

import org.jspecify.annotations.NullMarked;
