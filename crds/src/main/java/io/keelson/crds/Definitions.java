package io.keelson.crds;

import static java.util.Objects.requireNonNull;

import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.keelson.authority.Lists;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/// The CRDs that the build generates from these types and packs into this jar.
public final class Definitions {
    /// Raise it with every change to a schema: an operator leaves CRDs with a higher one as they are.
    public static final int REVISION = 4;

    public static final String REVISION_ANNOTATION = Names.GROUP + "/schema-revision";
    private static final List<Class<? extends HasMetadata>> TYPES =
            List.of(Volume.class, Replica.class, Session.class, Snapshot.class, StorageNode.class, Transfer.class);

    private Definitions() {}

    public static List<CustomResourceDefinition> all() {
        return TYPES.stream().map(Definitions::load).toList();
    }

    public static int revision(CustomResourceDefinition definition) {
        return Integer.parseInt(definition.getMetadata().getAnnotations().getOrDefault(REVISION_ANNOTATION, "0"));
    }

    public static boolean established(CustomResourceDefinition definition) {
        var status = definition.getStatus();
        return status != null
                && Lists.orEmpty(status.getConditions()).stream()
                        .anyMatch(each -> "Established".equals(each.getType()) && "True".equals(each.getStatus()));
    }

    private static CustomResourceDefinition load(Class<? extends HasMetadata> type) {
        String resource = "/META-INF/fabric8/" + HasMetadata.getFullResourceName(type) + "-v1.yml";
        try (InputStream yaml = requireNonNull(type.getResourceAsStream(resource), resource)) {
            var definition = new KubernetesSerialization().unmarshal(yaml, CustomResourceDefinition.class);
            definition.getMetadata().getAnnotations().put(REVISION_ANNOTATION, Integer.toString(REVISION));
            orderColumns(definition, type);
            return definition;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /// The generator sorts the columns of `kubectl get` by path; people read them in the order of their declaration.
    private static void orderColumns(CustomResourceDefinition definition, Class<?> type) {
        List<String> order = Arrays.stream(type.getAnnotationsByType(AdditionalPrinterColumn.class))
                .map(AdditionalPrinterColumn::name)
                .toList();
        var version = definition.getSpec().getVersions().getFirst();
        version.getAdditionalPrinterColumns().sort(Comparator.comparingInt(column -> order.indexOf(column.getName())));
    }
}
