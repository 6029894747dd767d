package io.keelson.kube;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestTargetTest {
    @ParameterizedTest
    @CsvSource({
        "GET, /api/v1/namespaces, list, /api/v1/namespaces",
        "GET, /api/v1/namespaces/a, GET, /api/v1/namespaces",
        "GET, /api/v1/namespaces/a/pods?limit=500, list, /api/v1/pods",
        "GET, /api/v1/namespaces/api/pods/v1/log, GET, /api/v1/pods/log",
        "GET, /k8s/clusters/c/apis/keelson.io/v1alpha1/volumes?a=b&watch=true, watch, /apis/keelson.io/v1alpha1/volumes",
        "PATCH, /apis/keelson.io/v1alpha1/volumes/a/status, PATCH, /apis/keelson.io/v1alpha1/volumes/status",
        "POST, /api/v1/namespaces/a/events, POST, /api/v1/events",
        "GET, /version, GET, /version"
    })
    void namesAndNamespacesAreLeftOut(String method, String path, String verb, String resource) {
        assertThat(RequestTarget.of(method, URI.create(path))).isEqualTo(new RequestTarget(verb, resource));
    }
}
