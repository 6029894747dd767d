package io.keelson.agent.transport;

import java.net.InetSocketAddress;

/// Where to try a node, and the key that proves it is that node.
///
/// @param fingerprint as [NodeKey#fingerprint] gives it
public record Peer(InetSocketAddress address, String fingerprint) {}
