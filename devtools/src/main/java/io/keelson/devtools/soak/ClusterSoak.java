package io.keelson.devtools.soak;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Evidence;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.SmallDisk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/// `./dev soak cluster`: one fault after another, each followed by healing and a check of every byte.
@Command(name = "soak", sortOptions = false, description = "Run real processes under random faults.")
public final class ClusterSoak implements Runnable {
    @Option(names = "--minutes", paramLabel = "N", description = "How long to cause faults. Default: ${DEFAULT-VALUE}.")
    double minutes = 30;

    @Option(names = "--seed", paramLabel = "N", description = "Decides the faults and the data. Default: a fresh one.")
    long seed = new Random().nextLong(1L << 40);

    @Option(
            names = "--faults",
            split = ",",
            paramLabel = "FAULT",
            description = "Only these, out of: ${COMPLETION-CANDIDATES}.")
    List<Fault> faults = new ArrayList<>();

    @Option(names = "--directory", paramLabel = "DIR", description = "Needs 4 GiB free. Default: target.")
    Path directory = Build.root().resolve("target");

    private final Map<Fault, Integer> caused = new EnumMap<>(Fault.class);

    @Override
    public void run() {
        if (!(minutes > 0)) {
            throw new Failure("--minutes must be above zero.");
        }
        List<Fault> possible = possibleFaults();
        System.out.printf("Soaking for %s minutes with --seed %d%n", minutes, seed);
        try (var testbed = new Testbed(directory, new Random(seed))) {
            try {
                testbed.start();
                soak(testbed, possible);
            } catch (RuntimeException | AssertionError failure) {
                if (testbed.isClosed()) {
                    throw new Failure("The soak was interrupted.", failure);
                }
                Evidence.keep(testbed.cluster, "devtools", "soak-" + seed);
                throw new Failure("The soak failed, with --seed %d: %s".formatted(seed, failure), failure);
            }
        }
    }

    private List<Fault> possibleFaults() {
        var possible = new ArrayList<>(faults.isEmpty() ? List.of(Fault.values()) : faults);
        if (!SmallDisk.canMount() && possible.removeIf(Fault.FULL_DISK::equals)) {
            String reason = "full disks need root and loop devices";
            if (!faults.isEmpty()) {
                throw new Failure("Leave out FULL_DISK: " + reason + ".");
            }
            System.out.println("NOT RUN: " + reason + ".");
        }
        return possible;
    }

    private void soak(Testbed testbed, List<Fault> possible) {
        Duration length = Duration.ofMillis(Math.round(minutes * 60_000));
        var leaks = new LeakCheck(testbed.cluster);
        var deck = new ArrayList<Fault>();
        while (testbed.elapsed().compareTo(length) < 0) {
            // Dealt like cards, so that even a short run has each fault.
            if (deck.isEmpty()) {
                deck.addAll(possible);
                Collections.shuffle(deck, testbed.random);
            }
            if (testbed.elapsed().compareTo(length.dividedBy(3)) > 0) {
                testbed.spareTheOperator();
            }
            Fault fault = deck.removeLast();
            fault.causeAndUndo.accept(testbed);
            testbed.awaitRecovery();
            caused.merge(fault, 1, Integer::sum);
            leaks.sample(testbed.elapsed());
        }
        testbed.checkEveryReplica();
        System.out.printf("Faults: %s%n%s%s", caused, testbed.summary(), leaks.report());
        leaks.requireNone();
        System.out.println("The soak passed.");
    }
}
