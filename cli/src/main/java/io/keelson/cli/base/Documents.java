package io.keelson.cli.base;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.keelson.kube.Api;
import java.io.IOException;
import java.io.UncheckedIOException;

/// Records and maps as JSON or YAML. Nulls are left out, and both formats escape control characters.
public final class Documents {
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.NON_NULL))
            .build();

    private Documents() {}

    public static String json(Object data) {
        var printer = new DefaultPrettyPrinter(Separators.createDefaultInstance()
                        .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                        .withArrayEmptySeparator("")
                        .withObjectEmptySeparator(""))
                .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE);
        try {
            return MAPPER.writer(printer).writeValueAsString(data);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static JsonNode parse(String json) {
        try {
            return MAPPER.readTree(json);
        } catch (IOException failure) {
            throw new VerbException(
                    Exit.NO_ACCESS, "The server does not answer as an API server does. Check --context.", failure);
        }
    }

    public static String nameOf(JsonNode object) {
        return object.at("/metadata/name").asText();
    }

    public static String yaml(Object data) {
        JsonNode tree = MAPPER.valueToTree(data);
        return Terminal.printable(Api.serialization().asYaml(tree)).stripTrailing();
    }
}
