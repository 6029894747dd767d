package io.keelson.kube;

import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/// Fabric8 has one timeout for all requests, which must fit a list. One for a single object gives up sooner, since
/// etcd loses what it is sent while it changes its leader, and a failover may be waiting.
final class ShortTimeouts implements Interceptor {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
        var target = RequestTarget.of(request.method(), request.uri());
        if (builder instanceof HttpRequest.Builder plain && !target.isList() && !target.isWatch()) {
            plain.timeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        }
    }
}
