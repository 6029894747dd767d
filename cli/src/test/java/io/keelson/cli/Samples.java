package io.keelson.cli;

import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;

/// Resources as the API server would give them. The volume's replicas are a, b and c, on node-a, node-b and node-c.
public final class Samples {
    private Samples() {}

    /// @param status fields beside the authority
    public static Volume volume(String name, int replicas, String status) {
        return read(Volume.class, """
                metadata: {name: %s, generation: 1}
                spec: {size: 1Gi, replicas: %d}
                status: {%s, epoch: 5, voters: [a, b, c], authority: {
                  format: 1, clusterId: c, volumeId: v, granted: {sizeBytes: 1073741824, replicas: 3},
                  members: [{replica: a, node: node-a}, {replica: b, node: node-b}, {replica: c, node: node-c}],
                  memory: {election: {}, failovers: {}, handovers: {}}}}
                """.formatted(name, replicas, status));
    }

    public static Replica replica(String name, String report) {
        return read(Replica.class, """
                metadata: {name: %1$s}
                spec: {volume: demo, volumeId: v, node: node-%1$s}
                status: {report: {incarnation: i, %2$s}}
                """.formatted(name, report));
    }

    /// @param status fields beside the conditions
    public static StorageNode node(String name, int protocol, String status) {
        return read(StorageNode.class, """
                metadata: {name: %s}
                spec: {address: 127.0.0.1, port: 7420, versions: {protocol: %d}}
                status: {%s, conditions: [{type: Ready, status: "True"}]}
                """.formatted(name, protocol, status));
    }

    public static <T> T read(Class<T> type, String yaml) {
        return Api.serialization().unmarshal("---\n" + yaml, type);
    }
}
