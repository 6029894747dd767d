package io.keelson.cli.transfer;

/// Why a transfer cannot go on at this moment. Unlike a failure of the local file, it is worth trying again.
final class RetryableException extends Exception {
    private static final long serialVersionUID = 1;

    private final boolean silence;

    RetryableException(String why) {
        this(why, false);
    }

    /// @param silence an agent did not answer in time
    RetryableException(String why, boolean silence) {
        super(why);
        this.silence = silence;
    }

    boolean isSilence() {
        return silence;
    }
}
