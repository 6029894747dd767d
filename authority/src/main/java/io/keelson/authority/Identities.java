package io.keelson.authority;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/// Names for replicas that never come twice, in bounded space (P1).
///
/// A generated name carries a counter, and a person cannot choose a name of that form. A chosen name leaves a
/// fingerprint for good; two names that share one only cost the second its turn.
final class Identities {
    static final int MOST_CHOSEN = 256;

    private static final int LONGEST = 253;
    private static final int LONGEST_PREFIX = 40;
    private static final Pattern GENERATED = Pattern.compile(".*-r[0-9]+-[0-9a-f]{6}");
    private static final Pattern OBJECT_NAME =
            Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");

    private Identities() {}

    static String randomId(RandomGenerator random) {
        return HexFormat.of().toHexDigits(random.nextLong()) + HexFormat.of().toHexDigits(random.nextInt());
    }

    static String generate(Pass pass) {
        String volume = pass.observed.volumeName();
        String prefix =
                volume.substring(0, Math.min(volume.length(), LONGEST_PREFIX)).replaceAll("[.-]+$", "");
        pass.draft.replicasNamed++;
        return prefix + "-r" + pass.draft.replicasNamed + "-"
                + HexFormat.of().toHexDigits(pass.observation.random().nextInt(), 6);
    }

    /// Takes a chosen name that has no [#problem].
    static String claim(Pass pass, String name) {
        pass.draft.chosenNames.add(fingerprint(name));
        return name;
    }

    static Optional<String> problem(Pass pass, String name, boolean takenElsewhere) {
        Draft draft = pass.draft;
        if (name.length() > LONGEST || !OBJECT_NAME.matcher(name).matches()) {
            return Optional.of("it must be 1 to " + LONGEST
                    + " lowercase letters, digits, '-' or '.', and start and end with a letter or digit");
        }
        if (draft.retired.stream().anyMatch(retirement -> retirement.replica().equals(name))) {
            return Optional.of("it is retired, and an identity is never used again");
        }
        if (takenElsewhere
                || draft.member(name).isPresent()
                || pass.request.replicaRequests().containsKey(name)) {
            return Optional.of("a replica of that name exists");
        }
        if (draft.chosenNames.contains(fingerprint(name))) {
            return Optional.of("it was used before, and an identity is never used again");
        }
        if (GENERATED.matcher(name).matches()) {
            return Optional.of("names of that form are generated, and this one may have been used before");
        }
        if (draft.chosenNames.size() >= MOST_CHOSEN) {
            return Optional.of("a volume can have at most " + MOST_CHOSEN + " chosen identities in its life");
        }
        return Optional.empty();
    }

    private static String fingerprint(String name) {
        var checksum = new CRC32C();
        checksum.update(name.getBytes(UTF_8));
        return HexFormat.of().toHexDigits((int) checksum.getValue());
    }
}
