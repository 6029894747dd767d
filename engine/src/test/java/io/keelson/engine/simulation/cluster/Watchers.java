package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.wire.Envelope;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/// Tells each of several watchers.
final class Watchers implements Watcher {
    private final List<Watcher> all = new ArrayList<>();

    void add(Watcher watcher) {
        all.add(watcher);
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        all.forEach(watcher -> watcher.authorityWritten(authority, events));
    }

    @Override
    public void snapshotSent(String from, String to) {
        all.forEach(watcher -> watcher.snapshotSent(from, to));
    }

    @Override
    public void forkWritten(Authority fork) {
        all.forEach(watcher -> watcher.forkWritten(fork));
    }

    @Override
    public void disturbed() {
        all.forEach(Watcher::disturbed);
    }

    @Override
    public void writeConflicted() {
        all.forEach(Watcher::writeConflicted);
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        all.forEach(watcher -> watcher.replicaReported(node, report));
    }

    @Override
    public void sessionReported(String node, SessionReport report) {
        all.forEach(watcher -> watcher.sessionReported(node, report));
    }

    @Override
    public void rotFound(RotFinding finding) {
        all.forEach(watcher -> watcher.rotFound(finding));
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        all.forEach(watcher -> watcher.frameSent(from, to, frame));
    }

    @Override
    public void diskUsed(String node, FakeDisk.Operation operation, String path) throws IOException {
        for (Watcher watcher : all) {
            watcher.diskUsed(node, operation, path);
        }
    }

    @Override
    public void writeAcknowledged(String node, int attachment, long sentNanos) {
        all.forEach(watcher -> watcher.writeAcknowledged(node, attachment, sentNanos));
    }

    @Override
    public void requestFailed(String node, int attachment, BlockDevice.Failure failure) {
        all.forEach(watcher -> watcher.requestFailed(node, attachment, failure));
    }
}
