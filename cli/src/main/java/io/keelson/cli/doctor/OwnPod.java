package io.keelson.cli.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.cli.base.Documents;
import java.util.stream.Stream;

/// A pod of an agent or an operator.
record OwnPod(JsonNode json) {
    String name() {
        return Documents.nameOf(json);
    }

    String namespace() {
        return json.at("/metadata/namespace").asText();
    }

    String component() {
        return json.at("/metadata/labels").path("app.kubernetes.io/component").asText();
    }

    String node() {
        return json.at("/spec/nodeName").asText();
    }

    String image() {
        return json.at("/spec/containers/0/image").asText();
    }

    boolean isReady() {
        return json.at("/status/containerStatuses/0/ready").asBoolean();
    }

    boolean hasRestarted() {
        return json.at("/status/containerStatuses/0/restartCount").asInt() > 0;
    }

    /// Why it does not run. A program that cannot start says why, and what to do, in the last line of its log.
    String trouble() {
        JsonNode container = json.at("/status/containerStatuses/0");
        String lastWords = Stream.of(
                        "/state/terminated/message", "/lastState/terminated/message", "/state/waiting/message")
                .map(pointer -> container.at(pointer).asText().strip())
                .filter(text -> !text.isEmpty())
                .findFirst()
                .map(text -> ": " + text.substring(text.lastIndexOf('\n') + 1))
                .orElse(".");
        String phase = json.at("/status/phase").asText();
        String state = container.at("/state/waiting/reason").asText(phase);
        return "Its pod %s is %s%s".formatted(name(), state, lastWords);
    }

    String howToLook() {
        return "See kubectl describe pod %s -n %s, and its log.".formatted(name(), namespace());
    }
}
