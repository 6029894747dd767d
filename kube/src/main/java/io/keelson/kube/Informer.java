package io.keelson.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A watch and its cache, which may be behind the API server. Its objects are shared, and must not be changed.
public record Informer<T extends HasMetadata>(SharedIndexInformer<T> shared) {
    private static final AtomicInteger INDEXES = new AtomicInteger();

    public interface Index<T> {
        List<T> get(String key);
    }

    public interface Change<T> {
        void accept(@Nullable T before, T after);
    }

    /// It never gives up, not even on its first list. The caller starts it.
    public static <T extends HasMetadata> Informer<T> of(Informable<T> resources) {
        return new Informer<>(resources.withLimit(Api.PAGE).runnableInformer(0).exceptionHandler((_, _) -> true));
    }

    /// The result is complete once each has listed its objects.
    public static CompletableFuture<Void> startAll(Informer<?>... informers) {
        return CompletableFuture.allOf(Stream.of(informers).map(Informer::start).toArray(CompletableFuture<?>[]::new));
    }

    /// The result is complete once it has listed its objects.
    public CompletableFuture<Void> start() {
        return shared.start().toCompletableFuture();
    }

    /// @param key `name`, or `namespace/name`
    public Optional<T> get(String key) {
        return Optional.ofNullable(shared.getStore().getByKey(key));
    }

    public List<T> list() {
        return shared.getStore().list();
    }

    /// @param key absent for an object that is to be left out
    public Index<T> index(Function<T, Optional<String>> key) {
        String name = "index-" + INDEXES.incrementAndGet();
        shared.addIndexers(Map.of(name, object -> key.apply(object).stream().toList()));
        return value -> shared.getIndexer().byIndex(name, value);
    }

    /// Finds the objects that meet a condition without reading the others.
    public Supplier<List<T>> subset(Predicate<T> condition) {
        Index<T> index = index(object -> Optional.of("member").filter(_ -> condition.test(object)));
        return () -> index.get("member");
    }

    /// Passes on each object that is added, changed or deleted.
    public void listen(Consumer<T> listener) {
        listen((_, object) -> listener.accept(object), listener);
    }

    /// Passes every change on, in order. A deletion is given to `deleted` alone.
    public void listen(Change<T> changed, Consumer<T> deleted) {
        shared.addEventHandler(new Handler<>(changed, deleted, () -> {}));
    }

    public void onDelete(Consumer<T> listener) {
        listen((_, _) -> {}, listener);
    }

    /// Runs `task` before each list, which is when the informer has missed something.
    public void beforeEachList(Runnable task) {
        shared.addEventHandler(new Handler<>((_, _) -> {}, _ -> {}, task));
    }

    private record Handler<T>(Change<T> changed, Consumer<T> deleted, Runnable listing)
            implements ResourceEventHandler<T> {
        @Override
        public void onBeforeList(@Nullable String lastResourceVersion) {
            listing.run();
        }

        @Override
        public void onAdd(T added) {
            changed.accept(null, added);
        }

        @Override
        public void onUpdate(T before, T after) {
            changed.accept(before, after);
        }

        @Override
        public void onDelete(T gone, boolean finalStateUnknown) {
            deleted.accept(gone);
        }
    }
}
