package io.keelson.cli.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.function.Supplier;

/// The answer goes to standard output, and all else to standard error. No text gets out with a control character.
///
/// @param terminals the numbers of the streams that are terminals, such as `02`
public record Terminal(Format format, InputStream input, PrintStream output, PrintStream error, String terminals) {
    public enum Format {
        TABLE,
        WIDE,
        JSON,
        YAML
    }

    private static final String CLEAR_SCREEN = "\033[H\033[2J";

    public boolean isWide() {
        return format == Format.WIDE;
    }

    public boolean inputIsTerminal() {
        return terminals.contains("0");
    }

    public boolean outputIsTerminal() {
        return terminals.contains("1");
    }

    /// Prints the verb's answer: the record or map for `-o json` and `-o yaml`, and otherwise the text.
    public void answer(Object data, Supplier<String> text) {
        output.println(
                switch (format) {
                    case TABLE, WIDE -> printable(text.get()).stripTrailing();
                    case JSON -> Documents.json(data);
                    case YAML -> Documents.yaml(data);
                });
        output.flush();
    }

    /// As [#answer], for one in a series. On a terminal it replaces the last. Returns whether anyone reads on.
    public boolean answerAgain(Object data, Supplier<String> text) {
        boolean table = format == Format.TABLE || format == Format.WIDE;
        if (table && outputIsTerminal()) {
            output.print(CLEAR_SCREEN);
        }
        answer(data, text);
        if (table && !outputIsTerminal()) {
            output.println();
        }
        return !output.checkError();
    }

    /// Says what happens, or what to do next, on standard error.
    public void note(String text) {
        error.println(printable(text).stripTrailing());
    }

    /// Draws only if standard error is a terminal.
    public Progress progress(String task) {
        return new Progress(printable(task), terminals.contains("2") ? error : null);
    }

    /// Absent if nobody is there to ask.
    Optional<String> ask(String question) {
        if (!inputIsTerminal()) {
            return Optional.empty();
        }
        error.print(printable(question));
        error.flush();
        try {
            String line = new BufferedReader(new InputStreamReader(input, UTF_8)).readLine();
            return Optional.of(line == null ? "" : line.strip());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /// Whoever can write a resource chooses its text, and must not be able to steer an administrator's terminal.
    public static String printable(String text) {
        char[] safe = text.toCharArray();
        for (int index = 0; index < safe.length; index++) {
            char each = safe[index];
            if (each != '\n' && (Character.isISOControl(each) || Character.getType(each) == Character.FORMAT)) {
                safe[index] = '?';
            }
        }
        return new String(safe);
    }
}
