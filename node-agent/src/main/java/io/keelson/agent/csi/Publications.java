package io.keelson.agent.csi;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.Mount;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.authority.VolumeHandle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Finds the mounts that pods have of Keelson's volumes. It goes by the mount table and by the file that the kubelet
/// keeps beside each, so it needs no memory of who made them.
record Publications(Path kubeletDirectory) {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String RAW_DEVICES = "plugins/kubernetes.io/csi/volumeDevices/";
    private static final Pattern FILESYSTEM =
            Pattern.compile("pods/(?<pod>[^/]+)/volumes/kubernetes.io~csi/[^/]+/mount");
    private static final Pattern RAW = Pattern.compile(RAW_DEVICES + "publish/(?<volume>[^/]+)/(?<pod>[^/]+)");
    private static final String DESCRIPTION = "vol_data.json";

    /// @param pod its UID
    record Publication(String pod, VolumeHandle volume, Mount mount) {}

    List<Publication> in(List<Mount> table) throws IOException {
        var found = new ArrayList<Publication>();
        for (Mount mount : table.stream().filter(Mount::mayBeOurs).toList()) {
            Path target = Path.of(mount.target());
            String within = kubeletDirectory.relativize(target).toString();
            Matcher filesystem = FILESYSTEM.matcher(within);
            Matcher raw = RAW.matcher(within);
            if (filesystem.matches()) {
                volumeIn(requireNonNull(target.getParent()))
                        .ifPresent(volume -> found.add(new Publication(filesystem.group("pod"), volume, mount)));
            } else if (raw.matches()) {
                volumeIn(kubeletDirectory.resolve(RAW_DEVICES + raw.group("volume") + "/data"))
                        .ifPresent(volume -> found.add(new Publication(raw.group("pod"), volume, mount)));
            }
        }
        return found;
    }

    /// The volume must match too. The mount of a device's node outlives the device, and then shows whichever gets its
    /// number next.
    boolean anyShows(Device device) throws IOException {
        for (Publication publication : in(Mount.all().toList())) {
            if (device.belongsTo(publication.volume) && publication.mount.shows(device)) {
                return true;
            }
        }
        return false;
    }

    /// Empty for another driver's.
    private static Optional<VolumeHandle> volumeIn(Path directory) throws IOException {
        try {
            JsonNode description = JSON.readTree(Files.readAllBytes(directory.resolve(DESCRIPTION)));
            return Optional.of(description)
                    .filter(found -> found.path("driverName").asText().equals(PluginDirectory.DRIVER))
                    .map(found -> VolumeHandle.parse(found.path("volumeHandle").asText()));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }
}
