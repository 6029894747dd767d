package io.keelson.authority.membership;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.authority.step.VolumeState;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/// Names for replicas that never come twice, in bounded space (P1).
///
/// A generated name carries a counter, and a person cannot choose a name of that form. A chosen name leaves a
/// fingerprint for good; two names that share one only cost the second its turn.
final class Identities {
    private static final int MOST_CHOSEN = 256;
    private static final int LONGEST = 253;
    private static final int LONGEST_PREFIX = 40;
    private static final Pattern GENERATED = Pattern.compile(".*-r[0-9]+-[0-9a-f]{6}");
    private static final Pattern OBJECT_NAME =
            Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");

    private Identities() {}

    static String generate(VolumeState volume) {
        String name = volume.authority().volumeName();
        String prefix =
                name.substring(0, Math.min(name.length(), LONGEST_PREFIX)).replaceAll("[.-]+$", "");
        return prefix + "-r" + (volume.memory().replicasNamed() + 1) + "-"
                + HexFormat.of().toHexDigits(volume.observation().random().nextInt(), 6);
    }

    static Optional<String> problem(VolumeState volume, String name, boolean takenElsewhere) {
        if (name.length() > LONGEST || !OBJECT_NAME.matcher(name).matches()) {
            return Optional.of("it must be 1 to " + LONGEST
                    + " lowercase letters, digits, '-' or '.', and start and end with a letter or digit");
        }
        if (volume.authority().isRetired(name)) {
            return Optional.of("it is retired, and an identity is never used again");
        }
        boolean hasResource = volume.request().replicaRequests().containsKey(name);
        if (takenElsewhere || hasResource || volume.member(name).isPresent()) {
            return Optional.of("a replica of that name exists");
        }
        if (volume.memory().chosenNames().contains(fingerprint(name))) {
            return Optional.of("it was used before, and an identity is never used again");
        }
        if (GENERATED.matcher(name).matches()) {
            return Optional.of("names of that form are generated, and this one may have been used before");
        }
        if (volume.memory().chosenNames().size() >= MOST_CHOSEN) {
            return Optional.of("a volume can have at most " + MOST_CHOSEN + " chosen identities in its life");
        }
        return Optional.empty();
    }

    static String fingerprint(String name) {
        var checksum = new CRC32C();
        checksum.update(name.getBytes(UTF_8));
        return HexFormat.of().toHexDigits((int) checksum.getValue());
    }
}
