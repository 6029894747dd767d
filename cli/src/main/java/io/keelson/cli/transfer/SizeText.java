package io.keelson.cli.transfer;

import io.keelson.authority.ByteSize;
import io.keelson.transfer.ImageSegment;
import java.math.BigDecimal;
import java.math.RoundingMode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/// A [ByteSize] that a volume can have.
final class SizeText implements ITypeConverter<Long> {

    @Override
    public Long convert(String text) {
        BigDecimal bytes = ByteSize.parse(text)
                .orElseThrow(() ->
                        new TypeConversionException("\"" + text + "\" is no size. Write it as 500M, 10Gi or 1.5Ti."));
        if (bytes.signum() == 0 || bytes.compareTo(BigDecimal.valueOf(ImageSegment.LARGEST_IMAGE_BYTES)) > 0) {
            throw new TypeConversionException("A volume has from 1 byte to 16Ti, and not " + text + ".");
        }
        return bytes.setScale(0, RoundingMode.CEILING).longValueExact();
    }
}
