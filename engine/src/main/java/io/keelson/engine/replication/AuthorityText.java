package io.keelson.engine.replication;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.engine.wire.Envelope;
import java.io.IOException;

/// The form in which a store keeps its authority (A9): JSON, so that a person can read it after a disaster.
///
/// The setup has a second line. Earlier releases refuse a field that they do not know, but stop reading after the
/// first.
public final class AuthorityText {
    private static final ObjectMapper JSON = new ObjectMapper();

    private AuthorityText() {}

    public static String write(Authority authority) {
        ObjectNode text = JSON.valueToTree(authority);
        if (authority.lineage().equals(Lineage.NONE)) {
            text.remove("lineage"); // Code that knows only format 1 refuses a field that it does not know.
        }
        if (authority.protocolVersion() < Envelope.SECOND_VERSION) {
            text.withObjectProperty("memory").remove("ancestry"); // Nor could an agent that is rolled back read this.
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
