package io.keelson.cli.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.regex.Pattern;

/// Keeps credentials out of a report. Keelson puts none in its resources or logs, but people and other tools may.
final class Redaction {
    static final String MARK = "REDACTED";

    private static final Pattern KNOWN_ANNOTATION =
            Pattern.compile("(?!kubectl\\.)([a-z0-9.-]+\\.)?(keelson\\.io|kubernetes\\.io|k8s\\.io|helm\\.sh)/.*");
    private static final Pattern CREDENTIAL = Pattern.compile(String.join(
            "|",
            "(?s:-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|\\z))",
            "eyJ[\\w-]{8,}\\.[\\w-]+\\.[\\w-]*",
            "(?i:(?<=bearer )[\\w.~+/=-]{8,})",
            "(?<=://)[^\\s/@:]+:[^\\s/@]+(?=@)"));
    private static final String NAME = "(?:password|token|secret|api[-_]?key)";
    private static final Pattern NAMED_VALUE =
            Pattern.compile("(?i)(" + NAME + "[\"']? ?[:=] ?[\"']?|--" + NAME + " )[^\\s\"',&]+");
    /// Enough of a key's fingerprint to tell two apart.
    private static final Pattern FINGERPRINT = Pattern.compile("(?<!@)(sha256:[0-9a-f]{8})[0-9a-f]{56}");

    private Redaction() {}

    static String ofText(String text) {
        String plain = CREDENTIAL.matcher(text).replaceAll(MARK);
        String masked = NAMED_VALUE.matcher(plain).replaceAll("$1" + MARK);
        return FINGERPRINT.matcher(masked).replaceAll("$1...");
    }

    /// A copy without the values of environment variables and of others' annotations, and without bookkeeping.
    static JsonNode ofObject(JsonNode object) {
        JsonNode copy = object.deepCopy();
        clean(copy);
        return copy;
    }

    private static void clean(JsonNode node) {
        if (node instanceof ObjectNode object) {
            object.remove(List.of("managedFields", "images"));
            if (object.path("annotations") instanceof ObjectNode annotations) {
                annotations.properties().stream()
                        .filter(entry ->
                                !KNOWN_ANNOTATION.matcher(entry.getKey()).matches())
                        .forEach(entry -> entry.setValue(annotations.textNode(MARK)));
            }
            object.path("env").forEach(variable -> {
                if (variable instanceof ObjectNode fields && fields.has("value")) {
                    fields.put("value", MARK);
                }
            });
        }
        node.forEach(Redaction::clean);
    }
}
