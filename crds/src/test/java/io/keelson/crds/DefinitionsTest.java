package io.keelson.crds;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DefinitionsTest {
    @Test
    void theReferencePageIsCurrent() throws IOException {
        Path page = Path.of("../docs/reference.md");
        if (Boolean.getBoolean("reference.update")) {
            Files.writeString(page, Reference.page());
        }
        assertThat(page).as("run mvn -pl crds -am test -Dreference.update").hasContent(Reference.page());
    }

    @Test
    void everyKindAndFieldIsDescribed() {
        assertThat(Definitions.all()).hasSize(6).allSatisfy(definition -> {
            JSONSchemaProps schema = Reference.schema(definition);
            assertThat(schema.getDescription()).isNotBlank();
            assertThat(Reference.fields("", schema))
                    .allSatisfy((path, field) ->
                            assertThat(field.getDescription()).as(path).isNotBlank());
        });
    }

    @Test
    void everyKindIsClusterScopedAndInTheCategory() {
        assertThat(Definitions.all()).allSatisfy(definition -> {
            assertThat(definition.getSpec().getScope()).isEqualTo("Cluster");
            assertThat(definition.getSpec().getNames().getCategories()).containsExactly("keelson");
            assertThat(Definitions.revision(definition)).isEqualTo(Definitions.REVISION);
        });
    }
}
