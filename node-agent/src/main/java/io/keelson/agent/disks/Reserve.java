package io.keelson.agent.disks;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// How much of a filesystem stays free for others.
public sealed interface Reserve {
    long bytesOf(long capacityBytes, boolean sharedWithKubelet);

    /// The kubelet evicts pods below 10% free, or 15% where its images are.
    record Automatic() implements Reserve {
        private static final int PERCENT = 16;
        private static final long MAX_UNSHARED_BYTES = 4L << 30;

        @Override
        public long bytesOf(long capacityBytes, boolean sharedWithKubelet) {
            long bytes = capacityBytes / 100 * PERCENT;
            return sharedWithKubelet ? bytes : Math.min(bytes, MAX_UNSHARED_BYTES);
        }
    }

    record Share(double percent) implements Reserve {
        @Override
        public long bytesOf(long capacityBytes, boolean sharedWithKubelet) {
            return (long) ((double) capacityBytes * percent / 100);
        }
    }

    record Fixed(long bytes) implements Reserve {
        @Override
        public long bytesOf(long capacityBytes, boolean sharedWithKubelet) {
            return bytes;
        }
    }

    /// @throws IllegalArgumentException that says what to write
    static Reserve parse(String text) {
        String plain = text.strip().toLowerCase(Locale.ROOT);
        if (plain.equals("auto")) {
            return new Automatic();
        }
        Matcher parts = Pattern.compile("([0-9]{0,15}[.]?[0-9]{1,3}) ?(?:(%)|([kmgt])(i?)b?|b?)")
                .matcher(plain);
        if (!parts.matches() || (parts.group(2) != null && Double.parseDouble(parts.group(1)) >= 100)) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not auto, a size such as 10Gi, or a share below 100% such as 20%");
        }
        var number = new BigDecimal(parts.group(1));
        if (parts.group(2) != null) {
            return new Share(number.doubleValue());
        }
        int power = parts.group(3) == null ? 0 : "kmgt".indexOf(parts.group(3)) + 1;
        BigDecimal unit = BigDecimal.valueOf("i".equals(parts.group(4)) ? 1024 : 1000);
        return new Fixed(number.multiply(unit.pow(power))
                .min(BigDecimal.valueOf(Long.MAX_VALUE / 4))
                .longValue());
    }
}
