package io.keelson.engine.store.format;

import java.io.IOException;

/// How a store of one format becomes one of the next.
public sealed interface Migration {
    /// The next format can read the files as they are.
    record MarkerOnly() implements Migration {}

    non-sealed interface Rewrite extends Migration {
        /// Writes new files into `staged`, each of which will replace the one of its name in `store`. It only reads
        /// `store`, need not sync, and may be cut off at any point. It makes no directory, lock or superblock.
        void stage(StoreDirectory store, StoreDirectory staged) throws IOException;
    }
}
