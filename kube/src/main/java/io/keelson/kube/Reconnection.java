package io.keelson.kube;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import okhttp3.ConnectionPool;
import okhttp3.Interceptor;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/// While there is no connection, one request at a time tries to make one, after a backoff. The others wait and share
/// its outcome. So the rate of attempts does not grow with the number of watches and callers, and all of them go on
/// together when the API server is back.
final class Reconnection implements Interceptor {
    /// A failover waits this long for an API server that has returned.
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    /// OkHttp puts no limit of its own on a TLS handshake, and sends no pings until that is over.
    private static final Duration HANDSHAKE = Duration.ofSeconds(3);

    /// The first handshake loads and interprets all of TLS, and that of a WebSocket includes the server's answer.
    private static final Duration SLOW_HANDSHAKE = Duration.ofSeconds(10);

    private final ConnectionPool pool;
    private final Outage outage;
    private final Backoff backoff = new Backoff(LONGEST_PAUSE);
    private @Nullable Setup attempt;
    private boolean failing;
    private long nextAttemptNanos = System.nanoTime();
    private volatile boolean everAnswered;

    /// Completes when its request has a connection, or has failed to get one.
    private static final class Setup extends CompletableFuture<Boolean> {}

    Reconnection(ConnectionPool pool, Outage outage) {
        this.pool = pool;
        this.outage = outage;
    }

    /// The other half, as a network interceptor: those run once a request has its connection.
    static Response connected(Chain chain) throws IOException {
        Setup setup = chain.request().tag(Setup.class);
        if (setup != null) {
            setup.complete(true);
        }
        return chain.proceed(chain.request());
    }

    @Override
    public Response intercept(Chain chain) throws IOException {
        var setup = new Setup();
        try {
            awaitTurn(setup);
            Response response = send(chain, setup);
            setup.complete(true);
            return response;
        } catch (IOException | RuntimeException failure) {
            setup.completeExceptionally(failure);
            throw failure;
        }
    }

    private void awaitTurn(Setup own) throws IOException {
        try {
            Setup current = join(own);
            if (own.equals(current)) {
                Thread.sleep(untilNextAttempt());
            } else if (current != null) {
                current.get();
            }
        } catch (ExecutionException failure) {
            throw new IOException("the API server cannot be reached", failure.getCause());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the client was closed");
        }
    }

    /// The attempt that is under way, which becomes `own` if one is needed.
    private synchronized @Nullable Setup join(Setup own) {
        if (attempt == null || attempt.isDone()) {
            attempt = failing || pool.connectionCount() == 0 ? own : null;
        }
        return attempt;
    }

    private synchronized Duration untilNextAttempt() {
        return Duration.ofNanos(nextAttemptNanos - System.nanoTime());
    }

    private Response send(Chain chain, Setup setup) throws IOException {
        boolean slow = !everAnswered || chain.request().header("Upgrade") != null;
        long limitNanos = (slow ? SLOW_HANDSHAKE : HANDSHAKE).toNanos();
        long startNanos = System.nanoTime();
        var _ = setup.copy().orTimeout(limitNanos, TimeUnit.NANOSECONDS).whenComplete((_, failure) -> {
            if (failure instanceof TimeoutException) {
                chain.call().cancel();
            }
        });
        try {
            Response response = chain.proceed(
                    chain.request().newBuilder().tag(Setup.class, setup).build());
            answered(response.code());
            return response;
        } catch (IOException failure) {
            boolean cancelled = chain.call().isCanceled();
            if (cancelled && System.nanoTime() - startNanos < HANDSHAKE.toNanos()) {
                // Too early for a timeout: the caller has lost interest.
                throw failure;
            }
            IOException cause = cancelled ? new InterruptedIOException("it does not answer in time") : failure;
            failed(cause, setup, startNanos);
            throw cause;
        }
    }

    private synchronized void answered(int code) {
        everAnswered = true;
        failing = false;
        backoff.reset();
        if (code < HttpURLConnection.HTTP_INTERNAL_ERROR) {
            outage.succeeded();
        }
    }

    /// Requests that fail together, as their connection ends, count as one failure.
    private synchronized void failed(IOException failure, Setup setup, long startNanos) {
        if (!failing || setup.equals(attempt)) {
            nextAttemptNanos = startNanos + backoff.next().toNanos();
        }
        failing = true;
        outage.failed(failure);
    }
}
