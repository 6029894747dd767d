package io.keelson.operator;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.mockwebserver.http.MockResponse;
import io.fabric8.mockwebserver.http.RecordedRequest;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/// Fabric8's API server that keeps objects in memory. It records requests, and can be made to fail.
final class MockApiServer extends KubernetesCrudDispatcher {
    private static final ObjectMapper JSON = new ObjectMapper();

    final List<String> requests = new CopyOnWriteArrayList<>();
    volatile boolean failing;

    @Override
    public MockResponse dispatch(RecordedRequest request) {
        requests.add(request.getMethod() + " " + request.getPath());
        if (failing) {
            return new MockResponse().setResponseCode(500);
        }
        // Fabric8 has no server-side apply. It is granted, and not stored.
        return request.getPath().contains("fieldManager=")
                ? new MockResponse().setResponseCode(200).setBody(request.getUtf8Body())
                : super.dispatch(request);
    }

    /// Fabric8 cannot select pods by their node. The tests put all of them on one.
    @Override
    public MockResponse handleGet(String path) {
        return super.handleGet(path.replaceFirst("fieldSelector=spec[.]nodeName[^&]*&?", ""));
    }

    /// Fabric8 would append to lists and keep nulls, where a real server follows RFC 7386.
    @Override
    public JsonNode merge(JsonNode original, String patch) {
        try {
            return merge(original.deepCopy(), JSON.readTree(patch));
        } catch (JsonProcessingException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static JsonNode merge(JsonNode target, JsonNode patch) {
        if (!patch.isObject()) {
            return patch;
        }
        ObjectNode merged = target instanceof ObjectNode object ? object : JSON.createObjectNode();
        patch.properties().forEach(field -> {
            if (field.getValue().isNull()) {
                merged.remove(field.getKey());
            } else {
                merged.set(field.getKey(), merge(merged.path(field.getKey()), field.getValue()));
            }
        });
        return merged;
    }
}
