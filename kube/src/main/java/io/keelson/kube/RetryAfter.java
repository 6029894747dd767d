package io.keelson.kube;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import okhttp3.Call;
import okhttp3.Interceptor;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.ResponseBody;

/// Sends no request of a kind for as long as the API server has asked. A read waits and is sent again, within its
/// timeout. Anything else is refused here meanwhile, as the server would have.
///
/// Other kinds go on, since a server that is busy with lists must still hear that this node is alive.
final class RetryAfter implements Interceptor {
    static final int TOO_MANY_REQUESTS = 429;

    private static final Duration LONGEST = Duration.ofMinutes(1);

    /// For a server that names no time, and for one that is starting: that always says 5 s, however little is left,
    /// and a failover may be waiting.
    private static final Duration BRIEF = Duration.ofSeconds(1);

    private static final Duration POLL = Duration.ofMillis(50);
    private static final int MOST_TRIES = 10;

    private final Map<RequestTarget, Long> heldUntilNanos = new ConcurrentHashMap<>();

    @Override
    public Response intercept(Chain chain) throws IOException {
        var target = RequestTarget.of(chain.request());
        for (int tries = 1; ; tries++) {
            if (target.isRead()) {
                awaitRelease(target, chain.call());
            } else if (isHeld(target)) {
                return refusal(chain.request());
            }
            Response response = chain.proceed(chain.request());
            hold(target, response);
            if (response.code() != TOO_MANY_REQUESTS || !target.isRead() || tries == MOST_TRIES) {
                return response;
            }
            response.close();
        }
    }

    private void hold(RequestTarget target, Response response) {
        Duration wait = switch (response.code()) {
            // A refused eviction is about one pod's budget.
            case TOO_MANY_REQUESTS -> target.resource().endsWith("/eviction") ? Duration.ZERO : asked(response);
            case HttpURLConnection.HTTP_UNAVAILABLE, HttpURLConnection.HTTP_GATEWAY_TIMEOUT ->
                response.header("Retry-After") == null ? Duration.ZERO : BRIEF;
            default -> Duration.ZERO;
        };
        if (wait.isPositive()) {
            long jitterNanos = ThreadLocalRandom.current().nextLong(wait.toNanos() / 10);
            heldUntilNanos.put(target, System.nanoTime() + wait.toNanos() + jitterNanos);
        }
    }

    private static Duration asked(Response response) {
        String seconds = response.header("Retry-After");
        return seconds != null && seconds.matches("[0-9]{1,9}")
                ? Duration.ofSeconds(Math.clamp(Long.parseLong(seconds), BRIEF.toSeconds(), LONGEST.toSeconds()))
                : BRIEF;
    }

    private boolean isHeld(RequestTarget target) {
        Long untilNanos = heldUntilNanos.get(target);
        return untilNanos != null && untilNanos - System.nanoTime() > 0;
    }

    /// A call's timeout only marks it as cancelled, and wakes nobody.
    private void awaitRelease(RequestTarget target, Call call) throws IOException {
        while (isHeld(target)) {
            if (call.isCanceled()) {
                throw new IOException("the API server is busy, and has asked to wait");
            }
            try {
                Thread.sleep(POLL);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the client was closed");
            }
        }
    }

    private static Response refusal(Request request) {
        String status = """
                {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 429, "reason": "TooManyRequests",
                 "message": "the API server is busy, and has asked to wait"}""";
        return new Response.Builder()
                .request(request)
                .protocol(Protocol.HTTP_1_1)
                .code(TOO_MANY_REQUESTS)
                .message("Too Many Requests")
                .body(ResponseBody.create(status, null))
                .build();
    }
}
