package io.keelson.crds;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Writes the reference page from the CRDs.
final class Reference {
    private final StringBuilder page = new StringBuilder("""
            # Resource reference

            Every field of Keelson's resources, as `kubectl explain` shows it. [Using volumes](volumes.md) has examples.
            All kinds are cluster-scoped, in `keelson.io/v1alpha1`, and `kubectl get keelson` lists them together.

            This page is generated from the types in `crds/`: `mvn -pl crds -am test -Dreference.update` rewrites it.
            """);

    static String page() {
        var reference = new Reference();
        Definitions.all().forEach(reference::kind);
        return reference.page.toString();
    }

    static JSONSchemaProps schema(CustomResourceDefinition definition) {
        return definition.getSpec().getVersions().getFirst().getSchema().getOpenAPIV3Schema();
    }

    /// Every field under a schema, by path.
    static Map<String, JSONSchemaProps> fields(String prefix, JSONSchemaProps schema) {
        if (schema.getItems() != null) {
            return fields(prefix + "[]", schema.getItems().getSchema());
        }
        var fields = new LinkedHashMap<String, JSONSchemaProps>();
        new TreeMap<>(schema.getProperties()).forEach((name, field) -> {
            String path = prefix.isEmpty() ? name : prefix + "." + name;
            fields.put(path, field);
            fields.putAll(fields(path, field));
        });
        return fields;
    }

    private void kind(CustomResourceDefinition definition) {
        var names = definition.getSpec().getNames();
        JSONSchemaProps schema = schema(definition);
        page.append("\n## %s\n\n%s Short name: `%s`.\n\n"
                .formatted(
                        names.getKind(),
                        schema.getDescription(),
                        names.getShortNames().getFirst()));
        page.append("| field | type | meaning |\n| --- | --- | --- |\n");
        Map<String, JSONSchemaProps> fields = fields("", schema);
        fields.forEach((path, field) ->
                page.append("| `%s` | %s | %s |\n".formatted(path, type(field), field.getDescription())));
        List<String> rules = Stream.concat(Stream.of(schema), fields.values().stream())
                .flatMap(field -> field.getXKubernetesValidations().stream())
                .map(rule -> "- " + rule.getMessage() + "\n")
                .sorted()
                .toList();
        if (!rules.isEmpty()) {
            page.append("\nThe API server refuses a change with these words:\n\n")
                    .append(String.join("", rules));
        }
    }

    private static String type(JSONSchemaProps field) {
        if (!field.getEnum().isEmpty()) {
            return field.getEnum().stream()
                    .map(value -> "`" + value.asText() + "`")
                    .collect(Collectors.joining(", "));
        }
        if (field.getItems() != null) {
            return "list of " + type(field.getItems().getSchema()) + "s";
        }
        return requireNonNullElse(field.getType(), "quantity")
                + (field.getDefault() == null ? "" : ", default " + field.getDefault());
    }
}
