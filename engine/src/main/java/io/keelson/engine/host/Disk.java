package io.keelson.engine.host;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/// A directory that holds stores. Paths are relative to it, with `/` between names. Every method may block, and may
/// be called from several threads. A new, renamed or deleted name survives a power cut only once its directory is
/// synced.
public interface Disk {
    /// Opens a file that exists, or throws [NoSuchFileException].
    DiskFile open(String path) throws IOException;

    /// Opens a file, making an empty one if there is none.
    DiskFile create(String path) throws IOException;

    /// Makes a directory whose parent exists, unless it is there already.
    void createDirectory(String path) throws IOException;

    /// The sorted names in a directory; none if it is missing. The empty path is the disk's own directory.
    List<String> list(String directory) throws IOException;

    /// Moves a file or directory atomically, to a name that is free.
    void rename(String from, String to) throws IOException;

    /// Removes a file, or a directory with all that it holds. A missing one is no error.
    void delete(String path) throws IOException;

    void syncDirectory(String directory) throws IOException;

    long freeBytes() throws IOException;

    /// The space that the files under a directory take up.
    long usedBytes(String directory) throws IOException;

    /// Takes the exclusive lock on a file, making the file if needed. The lock ends with `close` or the process.
    ///
    /// @throws LockRefusedException if anyone holds it, this process included, or the filesystem cannot lock
    Closeable lock(String path) throws IOException;

    /// Where a person finds `path`.
    String describe(String path);

    final class LockRefusedException extends IOException {
        public LockRefusedException(String message) {
            super(message);
        }
    }

    /// The filesystem has no space or quota left. Part of a write may have been done.
    final class FullException extends IOException {
        public FullException(String message) {
            super(message);
        }
    }
}
