package io.keelson.engine.block;

import io.keelson.authority.Position;

public record WalRecord(Position position, Change change) {
    public long lsn() {
        return position.lsn();
    }
}
