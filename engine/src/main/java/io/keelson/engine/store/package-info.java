/// One replica's durable state: a WAL, and the extent that committed records are applied to.
///
/// State lives on the loop. Methods that throw `IOException` block, and run only as offloaded work. A buffer that is
/// passed in or handed to a callback is lent: whoever keeps it retains it.
@NullMarked
package io.keelson.engine.store;

import org.jspecify.annotations.NullMarked;
