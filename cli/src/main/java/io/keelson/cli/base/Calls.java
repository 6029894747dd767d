package io.keelson.cli.base;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.kube.Api;
import java.net.HttpURLConnection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/// Requests that run side by side, or that an answer can do without.
public final class Calls {
    private Calls() {}

    /// Starts the call at once. What is returned waits for it, and throws what it threw.
    public static <T> Supplier<T> start(Supplier<T> call) {
        CompletableFuture<T> result = CompletableFuture.supplyAsync(
                call, task -> Thread.ofPlatform().daemon().start(task));
        return () -> {
            try {
                return result.join();
            } catch (CompletionException failure) {
                throw failure.getCause() instanceof RuntimeException cause ? cause : failure;
            }
        };
    }

    public static void throwUnlessTransient(KubernetesClientException failure) {
        if (!Api.mayPass(failure)) {
            throw failure;
        }
    }

    public static <T> Optional<T> unlessForbidden(Supplier<T> call) {
        try {
            return Optional.of(call.get());
        } catch (KubernetesClientException failure) {
            if (failure.getCode() == HttpURLConnection.HTTP_FORBIDDEN) {
                return Optional.empty();
            }
            throw failure;
        }
    }
}
