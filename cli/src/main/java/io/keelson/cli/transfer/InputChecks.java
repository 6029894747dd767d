package io.keelson.cli.transfer;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Terminal;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// Checks that an input is a raw image, and all of one. A pipe whose writer dies ends just as a whole one does.
final class InputChecks {
    @Option(
            names = "--sha256",
            paramLabel = "HEX",
            description = "Fail unless the raw image has this digest. Holes are then read too.")
    @Nullable
    String sha256;

    @Option(names = "--raw", description = "Take the bytes as they are, even if they look packed or cut short.")
    boolean raw;

    private @Nullable MessageDigest digest;
    private @Nullable String found;

    void before(ImageSource source, String file, String volume, Terminal terminal) throws IOException {
        if (sha256 != null) {
            if (!sha256.matches("\\p{XDigit}{64}")) {
                throw Exit.USAGE.because("--sha256 takes 64 hex digits, as sha256sum prints them.");
            }
            digest = newDigest();
            source.digestWith(digest);
        }
        if (!source.head().hasRemaining()) {
            throw Exit.REFUSED.because(
                    "The input is empty, so nothing was made. If it is a pipe, look at the command that writes it.");
        }
        if (raw) {
            return;
        }
        ImageFormats.refusal(source.head(), source.trailer(), file, volume).ifPresent(message -> {
            throw Exit.REFUSED.because(message);
        });
        source.length()
                .ifPresent(length -> shortfall(source, length).ifPresent(text -> terminal.note("Warning: " + text)));
    }

    /// Call it once all has been read.
    void after(ImageSource source) throws IOException {
        source.requireUnchanged();
        if (digest != null) {
            found = found != null ? found : HexFormat.of().formatHex(digest.digest());
            if (!found.equalsIgnoreCase(sha256)) {
                throw Exit.FAILED.because(
                        "The input's SHA-256 is %s, and not the one given. No volume was made.".formatted(found));
            }
        } else if (!raw && source.length().isEmpty()) {
            shortfall(source, source.position()).ifPresent(text -> {
                throw Exit.FAILED.because(
                        text + " No volume was made. Look at the command that writes the pipe, or add --raw.");
            });
        }
    }

    private static Optional<String> shortfall(ImageSource source, long length) {
        return Superblock.in(source.head())
                .filter(filesystem -> filesystem.sizeBytes() > length)
                .map(filesystem -> "The input is cut short: it has %d bytes, and its %s has %d."
                        .formatted(length, filesystem.type(), filesystem.sizeBytes()));
    }

    private static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException failure) {
            throw new IllegalStateException("every JDK has SHA-256", failure);
        }
    }
}
