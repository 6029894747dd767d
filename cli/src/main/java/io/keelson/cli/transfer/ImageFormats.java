package io.keelson.cli.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/// Recognises files that hold an image in some other form, and says how to get it out.
final class ImageFormats {
    private static final String IMPORT = "kubectl keelson import ";

    private enum Way {
        QEMU,
        FILTER,
        UNPACK
    }

    /// @param offset negative for one at the start of the last sector
    /// @param tool a format of qemu-img, or a command
    private record Container(String name, int offset, String magic, Way way, String tool) {
        boolean matches(ByteBuffer head, ByteBuffer trailer) {
            ByteBuffer bytes = offset < 0 ? trailer : head;
            int start = Math.max(0, offset);
            return bytes.limit() >= start + magic.length()
                    && bytes.slice(start, magic.length()).equals(ISO_8859_1.encode(magic));
        }
    }

    private static final List<Container> KNOWN = List.of(
            new Container("a qcow image", 0, "QFI\373\0\0\0\1", Way.QEMU, "qcow"),
            new Container("a qcow2 image", 0, "QFI\373", Way.QEMU, "qcow2"),
            new Container("a QED image", 0, "QED\0", Way.QEMU, "qed"),
            new Container("a VMDK image", 0, "KDMV", Way.QEMU, "vmdk"),
            new Container("a VMDK image", 0, "COWD", Way.QEMU, "vmdk"),
            new Container("a VMDK descriptor", 0, "# Disk DescriptorFile", Way.QEMU, "vmdk"),
            new Container("a VHDX image", 0, "vhdxfile", Way.QEMU, "vhdx"),
            new Container("a VHD image", 0, "conectix", Way.QEMU, "vpc"),
            new Container("a VHD image", -1, "conectix", Way.QEMU, "vpc"),
            new Container("a VDI image", 64, "\177\020\332\276", Way.QEMU, "vdi"),
            new Container("a Parallels image", 0, "WithoutFreeSpace", Way.QEMU, "parallels"),
            new Container("a Parallels image", 0, "WithouFreSpacExt", Way.QEMU, "parallels"),
            new Container("a DMG image", -1, "koly\0\0\0\4", Way.QEMU, "dmg"),
            new Container("compressed with gzip", 0, "\037\213\010", Way.FILTER, "gzip -dc"),
            new Container("compressed with xz", 0, "\3757zXZ\0", Way.FILTER, "xz -dc"),
            new Container("compressed with zstd", 0, "(\265/\375", Way.FILTER, "zstd -dc"),
            new Container("compressed with zstd", 0, "P*M\030", Way.FILTER, "zstd -dc"),
            new Container("compressed with bzip2", 4, "1AY&SY", Way.FILTER, "bzip2 -dc"),
            new Container("compressed with lz4", 0, "\004\"M\030", Way.FILTER, "lz4 -dc"),
            new Container("compressed with lzip", 0, "LZIP", Way.FILTER, "lzip -dc"),
            new Container("a zip archive", 0, "PK\3\4", Way.UNPACK, "unzip"),
            new Container("a 7z archive", 0, "7z\274\257'\034", Way.UNPACK, "7z x"),
            new Container("a tar or OVA archive", 257, "ustar", Way.UNPACK, "tar -xf"));

    private ImageFormats() {}

    /// The message that refuses a container.
    static Optional<String> refusal(ByteBuffer head, ByteBuffer trailer, String file, String volume) {
        String subject = file.equals("-") ? "The input" : file;
        return KNOWN.stream()
                .filter(container -> container.matches(head, trailer))
                .findFirst()
                .map(found ->
                        "%s is %s, and no raw image. Nothing was made. %s\nTo import its bytes as they are, add --raw."
                                .formatted(subject, found.name, advice(found, file, volume)));
    }

    private static String advice(Container container, String file, String volume) {
        boolean piped = file.equals("-");
        String first = piped ? "Save it as FILE, and run" : "Run";
        String source = piped ? "FILE" : quote(path(file));
        String raw = piped ? "FILE.raw" : quote(path(file) + ".raw");
        String filter = piped ? "... | " + container.tool : container.tool + " " + source;
        return switch (container.way) {
            case QEMU ->
                "%s:\n  qemu-img convert -f %s -O raw %s %s && %s%s %s"
                        .formatted(first, container.tool, source, raw, IMPORT, raw, quote(volume));
            case FILTER -> "Run:\n  %s | %s- %s".formatted(filter, IMPORT, quote(volume));
            case UNPACK -> "%s this, and import the image in it:\n  %s %s".formatted(first, container.tool, source);
        };
    }

    /// So that no program takes the name for an option, a protocol or a host.
    private static String path(String file) {
        return file.startsWith("/") || file.matches("[^-:][^:]*") ? file : "./" + file;
    }

    private static String quote(String word) {
        return word.matches("[-\\w./]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
