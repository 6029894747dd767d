package io.keelson.engine.replica;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import java.io.IOException;

/// The form in which a store keeps its authority (A9): JSON, so that a person can read it after a disaster.
///
/// The setup has a second line. Release 0.2.0 refuses a field that it does not know, but stops reading after the
/// first.
public final class AuthorityText {
    private static final ObjectMapper JSON = new ObjectMapper();

    private AuthorityText() {}

    public static String write(Authority authority) {
        ObjectNode text = JSON.valueToTree(authority);
        // Later additions are left out while they are empty, so that a record keeps the layout of its format.
        if (authority.lineage().equals(Lineage.NONE)) {
            text.remove("lineage");
        }
        if (authority.memory().ancestry().equals(Ancestry.NONE)) {
            text.withObjectProperty("memory").remove("ancestry");
        }
        if (authority.memory().moved().isEmpty()) {
            text.withObjectProperty("memory").remove("moved");
        }
        text.withObjectProperty("spec").remove("setup");
        String setup = authority.spec().setup();
        return setup == null ? text.toString() : text + "\n" + setup;
    }

    public static Authority read(String text) throws IOException {
        String[] lines = text.split("\n", 2);
        Authority authority = JSON.readValue(lines[0], Authority.class);
        return lines.length == 1 ? authority : authority.withSetup(lines[1]);
    }
}
