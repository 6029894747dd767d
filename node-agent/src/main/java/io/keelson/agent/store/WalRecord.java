package io.keelson.agent.store;

import io.keelson.authority.Position;

public record WalRecord(Position position, Change change) {
    public long lsn() {
        return position.lsn();
    }
}
