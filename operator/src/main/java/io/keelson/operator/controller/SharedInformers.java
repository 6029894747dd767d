package io.keelson.operator.controller;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.MixedOperation;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.impl.cache.CacheImpl;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;

/// The SDK opens a watch of its own for each controller's primaries, and has no setting to share one. So it is given a
/// client that answers with a watch that runs already. `ControllerTest` fails if that stops working.
final class SharedInformers {
    private SharedInformers() {}

    /// A client on which every informer that is built from `resources(type)` is this one.
    static KubernetesClient offering(KubernetesClient client, SharedIndexInformer<?> informer) {
        Object resources = proxy(
                MixedOperation.class,
                (self, method, _) -> method.getName().equals("runnableInformer") ? informer : self);
        return proxy(KubernetesClient.class, (_, method, arguments) -> {
            try {
                return method.getName().equals("resources") ? resources : method.invoke(client, arguments);
            } catch (InvocationTargetException failure) {
                throw requireNonNull(failure.getCause());
            }
        });
    }

    /// An informer of one object that never changes. It asks the API server nothing.
    @SuppressWarnings("unchecked")
    static <T extends HasMetadata> SharedIndexInformer<T> holding(T object) {
        var store = new CacheImpl<T>();
        store.put(object);
        return proxy(SharedIndexInformer.class, (self, method, arguments) -> switch (method.getName()) {
            case "getStore", "getIndexer" -> store;
            case "getApiTypeClass" -> object.getClass();
            case "start" -> CompletableFuture.completedFuture(null);
            case "stopped" -> new CompletableFuture<Void>();
            case "stop", "toString" -> object.getKind();
            case "addEventHandler" -> {
                ((ResourceEventHandler<T>) arguments[0]).onAdd(object);
                yield self;
            }
            default -> throw new UnsupportedOperationException(method.getName());
        });
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
