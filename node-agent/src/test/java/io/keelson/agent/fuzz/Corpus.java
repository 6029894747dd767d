package io.keelson.agent.fuzz;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.TreeSet;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;

/// The committed inputs of one parser: a line each, deflated and in Base64. An input that once found a bug has a
/// remark after it, and is kept for good.
record Corpus(Parser parser) {
    Path file() {
        return Path.of("src/test/resources/fuzz", parser.label() + ".txt");
    }

    List<String> lines() throws IOException {
        return Files.readAllLines(file());
    }

    void replaceWith(List<byte[]> inputs) throws IOException {
        var kept = new ArrayList<>(lines());
        kept.removeIf(line -> !line.contains(" "));
        var fresh = new TreeSet<String>();
        for (byte[] input : inputs) {
            fresh.add(encode(input));
        }
        kept.addAll(fresh);
        Files.write(file(), kept);
    }

    static String encode(byte[] input) throws IOException {
        try (InputStream deflated = new DeflaterInputStream(new ByteArrayInputStream(input))) {
            return Base64.getEncoder().encodeToString(deflated.readAllBytes());
        }
    }

    static byte[] decode(String line) throws IOException {
        byte[] deflated = Base64.getDecoder().decode(line.replaceFirst(" .*", ""));
        try (InputStream input = new InflaterInputStream(new ByteArrayInputStream(deflated))) {
            return input.readAllBytes();
        }
    }
}
