package io.keelson.devtools.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.keelson.devtools.system.Folders;
import java.util.List;
import java.util.Optional;

/// An object as the API server gave it. Fields are reached by JSON pointer, not through the product's own types, so a
/// test breaks when a name that users rely on changes.
public record Resource(JsonNode json) {
    /// Reads what a program printed, in which warnings may come before the object.
    public static Resource parse(String output) {
        return new Resource(
                Folders.unchecked(() -> new ObjectMapper().readTree(output.substring(output.indexOf('{')))));
    }

    public String name() {
        return text("/metadata/name");
    }

    public String phase() {
        return text("/status/phase");
    }

    public boolean has(String pointer) {
        return !text(pointer).isEmpty() || !json.at(pointer).isEmpty();
    }

    /// Empty if the field is absent.
    public String text(String pointer) {
        return json.at(pointer).asText("");
    }

    /// 0 if the field is absent.
    public long number(String pointer) {
        return json.at(pointer).asLong();
    }

    public List<Resource> items(String pointer) {
        return json.at(pointer).valueStream().map(Resource::new).toList();
    }

    public List<String> texts(String pointer) {
        return items(pointer).stream().map(item -> item.text("")).toList();
    }

    public Optional<Resource> condition(String type) {
        return items("/status/conditions").stream()
                .filter(condition -> condition.text("/type").equals(type))
                .findFirst();
    }

    public boolean is(String conditionType) {
        return condition(conditionType)
                .filter(condition -> condition.text("/status").equals("True"))
                .isPresent();
    }

    @Override
    public String toString() {
        return "%s spec=%s status=%s".formatted(name(), json.path("spec"), json.path("status"));
    }
}
