package io.keelson.cli.transfer;

import java.io.IOException;

/// Why a transfer cannot go on at this moment. Unlike a failure of the local file, it is worth trying again.
final class RetryableException extends Exception {
    RetryableException(String why) {
        super(why);
    }

    RetryableException(String why, IOException cause) {
        super(why, cause);
    }
}
