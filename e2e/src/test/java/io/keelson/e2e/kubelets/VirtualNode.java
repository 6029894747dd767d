package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.NamespaceCluster;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/// What a test can do to the virtual node, and see on it.
record VirtualNode(NamespaceCluster cluster) {
    static final String NAME = NamespaceCluster.VIRTUAL_NODE;
    private static final String CUT = """
            table inet cut {
              chain in { type filter hook input priority 0; iif eth0 tcp dport 7420 drop; iif eth0 tcp sport 7420 drop; }
              chain out { type filter hook output priority 0; oif eth0 tcp dport 7420 drop; oif eth0 tcp sport 7420 drop; }
            }""";

    /// The words reach the script as `$1` and so on.
    String sh(String script, String... words) {
        var command = new ArrayList<>(List.of("bash", "-ec", script, "bash"));
        command.addAll(Arrays.asList(words));
        return cluster.on(NAME, command.toArray(String[]::new));
    }

    /// The kernel's name, such as `nbd0`, for the device that a pod's claim is mounted from.
    String deviceOf(Resource pod) {
        List<String> sources = Leftovers.mounts(cluster, NAME).stream()
                .filter(mount -> mount.contains(pod.text("/metadata/uid")))
                .map(mount -> mount.replaceAll(" .*", ""))
                .toList();
        assertThat(sources).singleElement().asString().startsWith("/dev/nbd");
        return sources.getFirst().substring("/dev/".length());
    }

    /// The nbd devices that are set up.
    List<String> devices() {
        return sh("cd /sys/block; for each in nbd*; do [[ ! -e $each/backend ]] || echo $each; done")
                .lines()
                .toList();
    }

    boolean hasRequestsInFlight(String device) {
        return !cluster.on(NAME, "cat", "/sys/block/%s/inflight".formatted(device))
                .matches("[0\\s]*");
    }

    /// As `nbd-client -d` does: looks up the netlink family, and sends NBD_CMD_DISCONNECT. The ioctl of that name would
    /// not do, since the agent connects the device again after it.
    void disconnect(String device) {
        String perl = """
                socket(my $netlink, 16, 3, 16) or die $!;
                sub ask {
                  my ($family, $flags, $command, $attribute) = @_;
                  send($netlink, pack("LSSLL CCS a8", 28, $family, $flags, 0, 0, $command, 1, 0, $attribute), 0) or die $!;
                  recv($netlink, my $reply, 8192, 0);
                  $reply;
                }
                ask(16, 1, 3, pack("SS a4", 8, 2, "nbd")) =~ /\\x06\\0\\x01\\0(..)/s or die "There is no nbd family.";
                my $error = unpack("x16 l", ask(unpack("S", $1), 5, 2, pack("SSL", 8, 1, shift)));
                die "Error $error" if $error;""";
        cluster.on(NAME, "perl", "-e", perl, device.substring("nbd".length()));
    }

    /// ext4 then does what its mount says for errors.
    void reportFilesystemError(String device) {
        sh("echo test >/sys/fs/ext4/$1/trigger_fs_error", device);
    }

    /// Every write to Keelson's disk fails until the next boot. Reads go on.
    void failWrites() {
        sh("""
                dmsetup reload data --table "0 $(</sys/block/vdb/size) flakey /dev/vdb 0 0 3600 1 error_writes"
                dmsetup resume --nolockfs data""");
    }

    /// No volume has a quorum then but one whose only replica is here. The API server stays in reach.
    void cutFromPeers() {
        cluster.on(NAME, "nft", CUT);
    }

    /// The same, between the making of the next device and its mount. A lease on the file of `e2fsck` holds up the
    /// start of that program until the cut is made.
    void cutFromPeersAtNextMount() {
        String perl = """
                my ($seconds, $cut, @programs) = @ARGV;
                $SIG{IO} = sub { exit(system("nft", $cut) != 0) };
                my ($F_SETLEASE, $F_WRLCK, @leases) = (1024, 1);
                for (@programs) { open(my $file, "<", $_) or die $!; fcntl($file, $F_SETLEASE, $F_WRLCK) or die $!; push @leases, $file }
                sleep $seconds;
                die "No filesystem was checked.";""";
        sh(
                "perl -e \"$@\" /var/lib/containerd/*.overlayfs/snapshots/*/fs/usr/bin/e2fsck",
                perl,
                Long.toString(cluster.timeout().toSeconds()),
                CUT);
    }

    void rejoinPeers() {
        cluster.on(NAME, "nft", "delete table inet cut");
    }

    /// Takes memory that cannot be reclaimed, and lets dirty pages fill what is left.
    void takeMemoryBut(int mebibytes) {
        sh("""
                echo 90 | tee /proc/sys/vm/dirty_background_ratio >/proc/sys/vm/dirty_ratio
                mount --mkdir -t tmpfs -o size=100% ballast /run/ballast
                spare=$(awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo)
                fallocate -l $((spare - $1))M /run/ballast/file""", Integer.toString(mebibytes));
    }

    void returnMemory() {
        sh("umount /run/ballast; echo 10 >/proc/sys/vm/dirty_background_ratio; echo 20 >/proc/sys/vm/dirty_ratio");
    }

    long memoryCounter(String name) {
        return Long.parseLong(sh("sed -n \"s/^$1 //p\" /proc/vmstat", name).strip());
    }

    /// The `PF_` flags of each of the agent's threads.
    List<Long> agentThreadFlags() {
        return sh("""
                        for pid in $(pidof java); do
                          if grep -q -e --socket-dir /proc/$pid/cmdline && grep -q -e --data-dir /proc/$pid/cmdline; then
                            cat /proc/$pid/task/*/stat 2>/dev/null || true
                          fi
                        done""")
                .lines()
                .map(stat -> Long.parseLong(stat.replaceAll(".*\\) ", "").split(" ", -1)[6]))
                .toList();
    }
}
