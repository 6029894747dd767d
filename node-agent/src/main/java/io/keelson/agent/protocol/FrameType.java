package io.keelson.agent.protocol;

/// A frame's ordinal is its code on the wire, so new ones go at the end.
enum FrameType {
    WAL_DATA,
    SYNC,
    SYNC_ACK,
    SESSION_CONTROL,
    SESSION_ACK,
    SESSION_WAL,
    SESSION_BASE,
    SESSION_DATA_ACK,
    REFUSED,
    OPEN,
    OPENED,
    CONNECTION_REFUSED,
    APPEND,
    PATCH,
    READ,
    DESCRIBE,
    COMMITTED,
    DATA,
    DESCRIBED,
    DAMAGED,
    INQUIRE,
    TESTIFY,
    READ_RANGE,
    RANGE_DATA,
    RANGE_REFUSED
}
