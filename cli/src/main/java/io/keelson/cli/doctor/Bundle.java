package io.keelson.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.cli.base.Documents;
import io.keelson.cli.base.Explanations;
import io.keelson.cli.base.Terminal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/// The files of a report. Everything passes through [Redaction] on its way in.
final class Bundle {
    private static final String FOLDER = "keelson-report/";

    private final ZipOutputStream zip;
    private final List<String> omissions = new ArrayList<>();
    private int entries;

    Bundle(ZipOutputStream zip) {
        this.zip = zip;
    }

    void addText(String name, String text) throws IOException {
        zip.putNextEntry(new ZipEntry(FOLDER + name));
        String safe = Terminal.printable(Redaction.ofText(text).replace("\t", "    "));
        zip.write((safe.stripTrailing() + "\n").getBytes(UTF_8));
        zip.closeEntry();
        entries++;
    }

    void addObjects(String name, List<JsonNode> objects) throws IOException {
        List<JsonNode> redacted = objects.stream().map(Redaction::ofObject).toList();
        addText(name + ".yaml", Documents.yaml(redacted));
    }

    /// A call that fails costs the report only its own part.
    <T> Optional<T> attempt(String what, Supplier<T> call) {
        try {
            return Optional.ofNullable(call.get());
        } catch (KubernetesClientException failure) {
            omit(what, failure);
            return Optional.empty();
        }
    }

    void omit(String what, KubernetesClientException failure) {
        omissions.add(what + ". " + Explanations.of(failure).getMessage());
    }

    List<String> omissions() {
        return List.copyOf(omissions);
    }

    int entries() {
        return entries;
    }
}
