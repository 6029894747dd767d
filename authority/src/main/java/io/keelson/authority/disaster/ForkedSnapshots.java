package io.keelson.authority.disaster;

import io.keelson.authority.Lineage;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/// Adds the snapshots of a branch that lost a rollback to those of the one that won (A9).
///
/// A snapshot changes neither the epoch nor the voters, so the winner's stores may hold those of both. Each branch
/// counted on from the same number, and a store takes a number once.
final class ForkedSnapshots {
    private ForkedSnapshots() {}

    static Lineage merge(String volumeName, Lineage winner, Lineage loser) {
        var merged = new TreeMap<Long, Snapshot>();
        for (Snapshot own : winner.snapshots()) {
            settle(volumeName, own, winner, loser).ifPresent(entry -> merged.put(entry.number(), entry));
        }
        // The winner has dropped any lower number that it does not list.
        loser.snapshots().stream()
                .filter(other -> other.number() > winner.lastNumber())
                .forEach(other -> merged.put(other.number(), unlessNameTaken(volumeName, other, winner)));
        long last = Math.max(winner.lastNumber(), loser.lastNumber());
        return new Lineage(last, List.copyOf(merged.values()), winner.grants(), winner.origin(), winner.discarded());
    }

    /// What becomes of one of the winner's entries.
    private static Optional<Snapshot> settle(String volumeName, Snapshot own, Lineage winner, Lineage loser) {
        boolean open = own.state() == State.FLUSHING || own.state() == State.WANTED;
        if (!open || own.number() > loser.lastNumber()) {
            return Optional.of(own);
        }
        // A store may have used the number for other data, so the entry must not be taken for done, or wait for ever.
        return loser.numbered(own.number()).map(other -> {
            if (other.name().equals(own.name()) && other.hidden() == own.hidden()) {
                return other.state() == State.TAKEN ? other : own;
            }
            if (other.state() == State.FLUSHING) {
                return own;
            }
            boolean eitherMayBeTaken = own.state() == State.WANTED && !other.hidden();
            return eitherMayBeTaken ? other.foundIn(volumeName) : unlessNameTaken(volumeName, other, winner);
        });
    }

    private static Snapshot unlessNameTaken(String volumeName, Snapshot other, Lineage winner) {
        return other.hidden() || winner.named(other.name()).isEmpty() ? other : other.foundIn(volumeName);
    }
}
