package io.keelson.kube;

import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.net.URI;

/// Makes every watch that has ended list anew. One that resumed after a restore of etcd would keep objects that are
/// gone, and hear nothing until etcd had reached its resourceVersion a second time.
///
/// Fabric8 has no setting for this that informers obey, and the operator SDK makes informers of its own. So a resumed
/// watch is told by its caller, and asks for a version that has expired. `RollbackIT` fails if that stops working.
final class NoResumedWatches implements Interceptor {
    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
        String uri = request.uri().toString();
        if (uri.contains("watch=true") && isResuming()) {
            builder.uri(URI.create(uri.replaceFirst("(?<=[?&]resourceVersion=)[^&]*", "1")));
        }
    }

    private static boolean isResuming() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("reconnect")
                        && frame.getClassName().endsWith(".AbstractWatchManager")));
    }
}
