package io.keelson.kube.objects;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.keelson.authority.Authority;
import io.keelson.authority.PlacementRules;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// What the stores keep beside the spec and the claim, so that a lost Volume and its PersistentVolume can be made
/// again as they were (A9).
///
/// @param attachedByHand it has a claim, and yet no VolumeAttachment set its `attachTo`
public record Setup(@Nullable Binding binding, @Nullable PlacementRules placement, boolean attachedByHand) {
    private static final Setup NONE = new Setup(null, null, false);

    /// Every operator must arrive at the same text, or they would take turns to change the authority.
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_EMPTY, JsonInclude.Include.ALWAYS))
            .build();

    /// The PersistentVolume's side of a claim.
    ///
    /// @param released the claim has gone, so a later one of that name has no right to the data
    public record Binding(
            @Nullable String storageClass,
            @Nullable String volumeMode,
            @Nullable String fsType,
            List<String> accessModes,
            List<String> mountOptions,
            boolean released) {
        public Binding {
            accessModes = List.copyOf(requireNonNullElse(accessModes, List.of()));
            mountOptions = List.copyOf(requireNonNullElse(mountOptions, List.of()));
        }

        public static Binding of(PersistentVolume persistentVolume, boolean released) {
            PersistentVolumeSpec spec = persistentVolume.getSpec();
            return new Binding(
                    spec.getStorageClassName(),
                    spec.getVolumeMode(),
                    spec.getCsi().getFsType(),
                    spec.getAccessModes(),
                    spec.getMountOptions(),
                    released);
        }

        /// The value of [Names#BINDING_ANNOTATION].
        public String text() {
            return JSON.valueToTree(this).toString();
        }
    }

    public static Setup of(Authority authority) {
        return read(authority.spec().setup(), Setup.class).orElse(NONE);
    }

    public static Setup of(Volume volume) {
        Map<String, String> annotations =
                requireNonNullElse(volume.getMetadata().getAnnotations(), Map.of());
        Binding binding = read(annotations.get(Names.BINDING_ANNOTATION), Binding.class)
                .or(() -> volume.authority().map(Setup::of).map(Setup::binding))
                .orElse(null);
        PlacementRules selectors = Optional.ofNullable(volume.getSpec().placement())
                .filter(asked ->
                        !asked.nodeSelector().isEmpty() || !asked.diskSelector().isEmpty())
                .map(asked -> new PlacementRules(asked.nodeSelector(), asked.diskSelector(), null))
                .orElse(null);
        boolean byHand = binding != null
                && volume.getSpec().attachTo() != null
                && volume.holder().isEmpty()
                && !annotations.containsKey(Names.HOLDER_ANNOTATION);
        return new Setup(binding, selectors, byHand);
    }

    /// Absent if there is nothing to keep.
    public @Nullable String text() {
        return equals(NONE) ? null : JSON.valueToTree(this).toString();
    }

    private static <T> Optional<T> read(@Nullable String text, Class<T> type) {
        try {
            return text == null ? Optional.empty() : Optional.ofNullable(JSON.readValue(text, type));
        } catch (JsonProcessingException _) {
            return Optional.empty();
        }
    }
}
