package io.keelson.engine.simulation.fake;

import java.util.NavigableMap;
import java.util.TreeMap;

/// A file or a directory, apart from its name.
sealed interface Inode permits FileContent, Inode.Directory {
    /// The names that processes see, and those that are on the platter.
    final class Directory implements Inode {
        final NavigableMap<String, Inode> cached = new TreeMap<>();
        final NavigableMap<String, Inode> durable = new TreeMap<>();
    }
}
