package io.keelson.authority;

/// The sizes of the two kinds of quorum. Every fence quorum meets every write quorum.
public final class Quorums {
    private Quorums() {}

    public static int majority(int voters) {
        return voters / 2 + 1;
    }

    /// How many voters, the primary among them, must hold a write before it is acknowledged.
    public static int write(int voters, int minReplicas) {
        return Math.max(majority(voters), minReplicas);
    }

    /// How many voters must promise a new epoch before a primary is named.
    public static int fence(int voters) {
        return voters - majority(voters) + 1;
    }

    public static int defaultMinReplicas(int replicas) {
        return replicas - replicas / 2;
    }
}
