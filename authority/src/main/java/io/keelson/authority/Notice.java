package io.keelson.authority;

/// Something to tell a person: the reason of a condition, an event or a refusal.
public record Notice(Reason reason, String message) {}
