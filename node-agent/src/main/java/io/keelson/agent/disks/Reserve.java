package io.keelson.agent.disks;

import io.keelson.authority.ByteSize;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/// How much of a filesystem stays free for others.
public sealed interface Reserve {
    /// The kubelet evicts pods below 10% free, or 15% where its images are.
    record Automatic() implements Reserve {
        private static final int PERCENT = 16;
        private static final long MAX_UNSHARED_BYTES = 4L << 30;
    }

    record Share(double percent) implements Reserve {}

    record Fixed(long bytes) implements Reserve {}

    default long bytesOf(long capacityBytes, boolean sharedWithKubelet) {
        return switch (this) {
            case Automatic _ -> {
                long bytes = capacityBytes / 100 * Automatic.PERCENT;
                yield sharedWithKubelet ? bytes : Math.min(bytes, Automatic.MAX_UNSHARED_BYTES);
            }
            case Share(double percent) -> (long) ((double) capacityBytes * percent / 100);
            case Fixed(long bytes) -> bytes;
        };
    }

    /// @throws TypeConversionException that says what to write
    static Reserve parse(String text) {
        String plain = text.strip().toLowerCase(Locale.ROOT);
        if (plain.equals("auto")) {
            return new Automatic();
        }
        Matcher parts =
                Pattern.compile("([0-9]{0,15}[.]?[0-9]{1,3}) ?(?:(%)|[a-z]*)").matcher(plain);
        boolean wellFormed = parts.matches();
        if (wellFormed && parts.group(2) != null && Double.parseDouble(parts.group(1)) < 100) {
            return new Share(Double.parseDouble(parts.group(1)));
        }
        BigDecimal bytes = ByteSize.parse(plain)
                .filter(_ -> wellFormed)
                .orElseThrow(() -> new TypeConversionException(
                        "'" + text + "' is not auto, a size such as 10Gi, or a share below 100% such as 20%"));
        return new Fixed(bytes.min(BigDecimal.valueOf(Long.MAX_VALUE / 4)).longValue());
    }
}
