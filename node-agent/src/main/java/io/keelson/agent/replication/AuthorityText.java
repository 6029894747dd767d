package io.keelson.agent.replication;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.keelson.authority.Authority;
import java.io.IOException;

/// The form in which a store keeps its authority (A9): JSON, so that a person can read it after a disaster.
public final class AuthorityText {
    private static final ObjectMapper JSON = new ObjectMapper();

    private AuthorityText() {}

    public static String write(Authority authority) {
        return JSON.valueToTree(authority).toString();
    }

    public static Authority read(String text) throws IOException {
        return JSON.readValue(text, Authority.class);
    }
}
