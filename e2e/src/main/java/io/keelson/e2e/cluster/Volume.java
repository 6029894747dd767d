package io.keelson.e2e.cluster;

import java.util.List;
import java.util.function.Predicate;

/// One volume of a local cluster. Every question is put to the API server afresh.
public record Volume(Api api, String name) {
    public static Volume create(Api api, String name, String spec) {
        api.create(Kind.VOLUME, name, spec);
        return new Volume(api, name);
    }

    public Resource get() {
        return api.get(Kind.VOLUME, name);
    }

    public void change(String fields) {
        api.change(Kind.VOLUME, name, fields);
    }

    public Resource await(String state, Predicate<Resource> condition) {
        return api.await(Kind.VOLUME, name, state, condition);
    }

    /// Waits until every replica is an in-sync voter, and the attachment, if there is one, serves.
    public Resource awaitHealthy() {
        return await("healthy", Volume::isHealthy);
    }

    public static boolean isHealthy(Resource volume) {
        boolean attached = volume.has("/spec/attachTo");
        return volume.phase().equals("Healthy")
                && volume.is("Ready")
                && volume.texts("/status/voters").size() == volume.number("/spec/replicas")
                && volume.text("/status/attachment/node").equals(volume.text("/spec/attachTo"))
                && volume.has("/status/attachment/uri") == attached;
    }

    public long epoch() {
        return get().number("/status/epoch");
    }

    public String uri() {
        return await("attached", volume -> volume.has("/status/attachment/uri")).text("/status/attachment/uri");
    }

    public List<Resource> replicas() {
        return api.listOfVolume(Kind.REPLICA, name);
    }
}
