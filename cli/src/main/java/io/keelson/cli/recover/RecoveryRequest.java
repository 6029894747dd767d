package io.keelson.cli.recover;

import io.keelson.crds.Names;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/// What the command line asks for.
///
/// @param chosen empty for every volume
record RecoveryRequest(
        List<String> chosen, String namespace, @Nullable String newName, boolean partial, boolean claims) {
    /// What a person may know a lost volume by.
    ///
    /// @param claim `namespace/name`
    record Identity(
            String volumeId, List<String> names, @Nullable String claim) {}

    boolean include(Identity volume) {
        return chosen.isEmpty() || chosen.stream().anyMatch(text -> means(text, volume));
    }

    boolean means(String text, Identity volume) {
        String[] parts = text.toLowerCase(Locale.ROOT).split("/", 2);
        String name = parts[parts.length - 1];
        if (parts.length == 2 && (parts[0].equals("pvc") || parts[0].startsWith("persistentvolumeclaim"))) {
            return (namespace + "/" + name).equals(volume.claim());
        }
        return Names.isObjectName(name)
                && (name.equals(volume.volumeId()) || volume.names().contains(name));
    }
}
