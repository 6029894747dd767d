package io.keelson.cli.base;

import java.util.LinkedHashMap;
import picocli.CommandLine.Model.UsageMessageSpec;

/// The exit codes. Scripts rely on the numbers.
public enum Exit {
    OK(0, "Done, or there was nothing to do."),
    FAILED(1, "A check found a problem, or the work failed."),
    USAGE(2, "The command line is wrong."),
    NOT_FOUND(3, "What was named does not exist."),
    REFUSED(4, "The request was refused, or not confirmed."),
    TIMED_OUT(5, "The wait ended first. The request stands."),
    NO_ACCESS(6, "The cluster is out of reach, denies access, or has no Keelson.");

    private final int code;
    private final String meaning;

    Exit(int code, String meaning) {
        this.code = code;
        this.meaning = meaning;
    }

    public int code() {
        return code;
    }

    /// To be thrown. The message names the cause and the next step.
    public VerbException because(String message) {
        return new VerbException(this, message, null);
    }

    public static void describeIn(UsageMessageSpec usage) {
        var meanings = new LinkedHashMap<String, String>();
        for (Exit exit : values()) {
            meanings.put(Integer.toString(exit.code), exit.meaning);
        }
        usage.exitCodeListHeading("%nExit codes:%n").exitCodeList(meanings);
    }
}
