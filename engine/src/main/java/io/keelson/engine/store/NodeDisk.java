package io.keelson.engine.store;

import io.keelson.authority.StoreState;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// The place of one disk ID on a node. The disk comes and goes; the replicas that live on it stay here.
public final class NodeDisk {
    private static final Trouble HUNG =
            new Trouble(StoreState.OPENING, "the disk hangs: it has not finished a write for 10 s");

    private final Set<Tenant> tenants = new LinkedHashSet<>();
    private @Nullable DiskStores stores;
    private @Nullable Trouble absence;

    /// Why no store on the disk can be used, and the state that this gives each.
    public record Trouble(StoreState state, String detail) {}

    /// @param provisionedBytes the full sizes of the live replicas
    /// @param snapshotBytes what only snapshots hold
    /// @param retiredBytes what the stores of retired replicas hold
    public record Usage(long provisionedBytes, long snapshotBytes, long retiredBytes) {
        public static final Usage NONE = new Usage(0, 0, 0);

        Usage plus(Usage other) {
            return new Usage(
                    provisionedBytes + other.provisionedBytes,
                    snapshotBytes + other.snapshotBytes,
                    retiredBytes + other.retiredBytes);
        }
    }

    public interface Tenant {
        /// The disk has come, gone, hung, answered, filled up or found room.
        void diskChanged();

        Usage usage();
    }

    public NodeDisk(Trouble absence) {
        this.absence = absence;
    }

    public Optional<Trouble> trouble() {
        return stores != null && stores.scheduler().isHung() ? Optional.of(HUNG) : Optional.ofNullable(absence);
    }

    /// Present while there is no trouble.
    public Optional<DiskStores> stores() {
        return Optional.ofNullable(stores).filter(_ -> trouble().isEmpty());
    }

    /// Where a person finds a store, if the disk has ever been here.
    public Optional<String> describe(String volumeId, String replica) {
        return Optional.ofNullable(stores).map(last -> last.describe(volumeId, replica));
    }

    public Usage usage() {
        return tenants.stream().map(Tenant::usage).reduce(Usage.NONE, Usage::plus);
    }

    public void add(Tenant tenant) {
        tenants.add(tenant);
    }

    public void remove(Tenant tenant) {
        tenants.remove(tenant);
    }

    public void insert(DiskStores started) {
        stores = started;
        absence = null;
        changed();
    }

    public void vacate(Trouble cause) {
        if (!cause.equals(absence)) {
            absence = cause;
            changed();
        }
    }

    public void changed() {
        List.copyOf(tenants).forEach(Tenant::diskChanged);
    }
}
