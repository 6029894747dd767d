package io.keelson.kube;

import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// What a request does, and to which kind of object.
///
/// @param verb `list`, `watch`, or the HTTP method
/// @param resource such as `/apis/keelson.io/v1alpha1/volumes/status`, with no namespace or name
record RequestTarget(String verb, String resource) {
    private static final String LIST = "list";
    private static final String WATCH = "watch";
    private static final Pattern WATCHING = Pattern.compile("(^|&)watch=true(&|$)");

    /// A proxy may put a path of its own in front.
    private static final Pattern PATH = Pattern.compile(".*?(?<group>/api/[^/]+|/apis/[^/]+/[^/]+)"
            + "(/namespaces/[^/]+)?(?<plural>/[^/]+)(?<name>/[^/]+)?(?<part>/.*)?");

    static RequestTarget of(String method, URI uri) {
        Matcher path = PATH.matcher(uri.getRawPath());
        if (!path.matches()) {
            return new RequestTarget(method, uri.getRawPath());
        }
        String part = path.group("part");
        String resource = path.group("group") + path.group("plural") + (part == null ? "" : part);
        if (uri.getRawQuery() != null && WATCHING.matcher(uri.getRawQuery()).find()) {
            return new RequestTarget(WATCH, resource);
        }
        return new RequestTarget(method.equals("GET") && path.group("name") == null ? LIST : method, resource);
    }

    static RequestTarget of(okhttp3.Request request) {
        return of(request.method(), request.url().uri());
    }

    boolean isList() {
        return verb.equals(LIST);
    }

    boolean isWatch() {
        return verb.equals(WATCH);
    }

    /// Whether sending it twice does no harm. A watch must follow its list at once: see [NoResumedWatches].
    boolean isRead() {
        return isList() || verb.equals("GET");
    }
}
