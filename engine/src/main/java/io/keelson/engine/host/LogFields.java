package io.keelson.engine.host;

import io.keelson.authority.Authority;
import org.slf4j.spi.LoggingEventBuilder;

/// The fields by which a person finds all that was logged of one replica.
public final class LogFields {
    private LogFields() {}

    public static LoggingEventBuilder about(LoggingEventBuilder event, Authority authority, String replica) {
        return event.addKeyValue("volume", authority.volumeName())
                .addKeyValue("claim", authority.spec().claim())
                .addKeyValue("replica", replica)
                .addKeyValue("epoch", authority.epoch());
    }
}
