package io.keelson.agent.disks;

import io.keelson.authority.ByteSize;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/// How much of a filesystem stays free for others.
public interface Reserve {
    /// The kubelet evicts pods below 10% free, or 15% where its images are.
    int AUTOMATIC_PERCENT = 16;

    long MAX_UNSHARED_BYTES = 4L << 30;
    Reserve AUTOMATIC = (capacityBytes, sharedWithKubelet) -> {
        long bytes = capacityBytes / 100 * AUTOMATIC_PERCENT;
        return sharedWithKubelet ? bytes : Math.min(bytes, MAX_UNSHARED_BYTES);
    };

    long bytesOf(long capacityBytes, boolean sharedWithKubelet);

    /// @throws TypeConversionException that says what to write
    static Reserve parse(String text) {
        String plain = text.strip().toLowerCase(Locale.ROOT);
        if (plain.equals("auto")) {
            return AUTOMATIC;
        }
        Matcher parts =
                Pattern.compile("([0-9]{0,15}[.]?[0-9]{1,3}) ?(?:(%)|[a-z]*)").matcher(plain);
        boolean wellFormed = parts.matches();
        if (wellFormed && parts.group(2) != null && Double.parseDouble(parts.group(1)) < 100) {
            double percent = Double.parseDouble(parts.group(1));
            return (capacityBytes, _) -> (long) ((double) capacityBytes * percent / 100);
        }
        BigDecimal bytes = ByteSize.parse(plain)
                .filter(_ -> wellFormed)
                .orElseThrow(() -> new TypeConversionException(
                        "'" + text + "' is not auto, a size such as 10Gi, or a share below 100% such as 20%"));
        long fixedBytes = bytes.min(BigDecimal.valueOf(Long.MAX_VALUE / 4)).longValue();
        return (_, _) -> fixedBytes;
    }
}
