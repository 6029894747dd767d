package io.keelson.cli;

import java.util.List;

/// Goes through the verbs that change nothing, against a real cluster, while the JVM records what they load. With
/// that record, the plugin starts in a third of the time.
public final class Training {
    private Training() {}

    /// @param volumes some that the cluster has
    public static void main(String[] volumes) {
        int status = Plugin.execute(List.of("status"));
        Plugin.execute(List.of("status", "-o", "json"));
        Plugin.execute(List.of("status", "-o", "yaml"));
        Plugin.execute(List.of("status", "pvc/absent"));
        Plugin.execute(List.of("replace", "absent"));
        Plugin.execute(List.of("import", "/dev/null", "absent"));
        Plugin.execute(List.of("--help"));
        Plugin.execute(List.of("__complete", "verify", ""));
        for (String volume : volumes) {
            Plugin.execute(List.of("status", volume));
            Plugin.execute(List.of("export", volume, "."));
            Plugin.execute(List.of("status", volume, "-o", "json"));
        }
        System.exit(status);
    }
}
