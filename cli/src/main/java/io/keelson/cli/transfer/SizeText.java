package io.keelson.cli.transfer;

import io.keelson.transfer.ImageSegment;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/// A volume's size as Kubernetes writes it, in any letter case and with or without a B.
final class SizeText implements ITypeConverter<Long> {
    private static final String UNITS = "kmgt";

    @Override
    public Long convert(String text) {
        Matcher parts = Pattern.compile("(\\d{0,20}\\.?\\d{1,9}) ?(?:([" + UNITS + "])(i?))?b?")
                .matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new TypeConversionException("\"" + text + "\" is no size. Write it as 500M, 10Gi or 1.5Ti.");
        }
        var bytes = new BigDecimal(parts.group(1));
        if (parts.group(2) != null) {
            var base = BigDecimal.valueOf(parts.group(3).isEmpty() ? 1000 : 1024);
            bytes = bytes.multiply(base.pow(UNITS.indexOf(parts.group(2)) + 1));
        }
        if (bytes.signum() == 0 || bytes.compareTo(BigDecimal.valueOf(ImageSegment.LARGEST_IMAGE_BYTES)) > 0) {
            throw new TypeConversionException("A volume has from 1 byte to 16Ti, and not " + text + ".");
        }
        return bytes.setScale(0, RoundingMode.CEILING).longValueExact();
    }
}
