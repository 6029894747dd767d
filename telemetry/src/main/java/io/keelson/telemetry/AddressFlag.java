package io.keelson.telemetry;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;

/// Reads a flag of the form HOST:PORT.
public final class AddressFlag implements CommandLine.ITypeConverter<InetSocketAddress> {
    @Override
    public InetSocketAddress convert(String text) {
        Matcher parts = Pattern.compile("(.+):([0-9]{1,5})").matcher(text);
        if (!parts.matches()) {
            throw new CommandLine.TypeConversionException(
                    "'" + text + "' is not HOST:PORT, such as 10.0.0.5:7420 or [::1]:7420");
        }
        try {
            return new InetSocketAddress(InetAddress.getByName(parts.group(1)), Integer.parseInt(parts.group(2)));
        } catch (UnknownHostException | IllegalArgumentException failure) {
            throw new CommandLine.TypeConversionException("cannot use '" + text + "': " + failure.getMessage());
        }
    }
}
