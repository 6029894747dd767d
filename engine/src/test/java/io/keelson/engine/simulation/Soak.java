package io.keelson.engine.simulation;

import io.keelson.engine.simulation.mutation.Mutation;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/// Runs fresh seeds on all cores and then the mutations, or replays one seed.
public final class Soak {
    private static final String USAGE = """
            Usage: soak [COUNT [FIRST_SEED]]    COUNT seeds (100000 by default), then every mutation
                   soak seeds COUNT [FIRST_SEED]
                   soak mutations [NAME...]
                   soak list                    the names of the mutations
                   soak replay SEED             one run, with its trace""";
    private static final int MOST_FAILURES = 20;

    private Soak() {}

    public static void main(String[] arguments) throws Exception {
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
        List<String> words = List.of(arguments);
        List<String> rest = words.stream().skip(1).toList();
        try {
            boolean passed = switch (words.isEmpty() ? "" : words.getFirst()) {
                case "replay" -> replay(Long.parseLong(String.join(" ", rest)));
                case "list" -> listMutations();
                case "seeds" -> seeds(rest);
                case "mutations" ->
                    mutations(
                            rest.isEmpty()
                                    ? Mutation.all()
                                    : rest.stream().map(Mutation::named).toList());
                default -> seeds(words) && mutations(Mutation.all());
            };
            System.exit(passed ? 0 : 1);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n" + USAGE);
            System.exit(2);
        }
    }

    private static boolean replay(long seed) {
        System.setProperty("keelson.trace", "true");
        System.out.println("Seed " + seed + " passed, and reached " + Simulation.run(seed, System.out::println));
        return true;
    }

    private static boolean seeds(List<String> words) {
        long count = words.isEmpty() ? 100_000 : Long.parseLong(words.getFirst());
        long first = words.size() > 1 ? Long.parseLong(words.get(1)) : new Random().nextLong(1L << 40);
        if (count < 1 || words.size() > 2) {
            throw new IllegalArgumentException("Give a COUNT of at least 1, and at most one FIRST_SEED.");
        }
        System.out.printf("Running %d seeds from %d%n", count, first);
        long start = System.nanoTime();
        var tally = new Tally();
        var next = new AtomicLong();
        IntStream.range(0, Runtime.getRuntime().availableProcessors())
                .parallel()
                .forEach(_ -> {
                    for (long index;
                            (index = next.getAndIncrement()) < count
                                    && tally.failures().size() < MOST_FAILURES; ) {
                        tally.run(first + index).ifPresent(failure -> System.out.println(failure.getMessage()));
                        if ((index + 1) % 10_000 == 0) {
                            System.out.printf(
                                    "%d seeds, %d s%n", index + 1, (System.nanoTime() - start) / 1_000_000_000);
                        }
                    }
                });
        System.out.printf("%s%d s%n", tally, (System.nanoTime() - start) / 1_000_000_000);
        tally.failedSeeds().forEach(seed -> System.out.println("See a failure again with: ./dev soak replay " + seed));
        return tally.failures().isEmpty() && tally.unreached().isEmpty();
    }

    private static boolean listMutations() {
        Mutation.all().forEach(System.out::println);
        return true;
    }

    private static boolean mutations(List<Mutation> mutations) throws Exception {
        boolean allCaught = true;
        for (Mutation mutation : mutations) {
            Optional<String> failure = mutation.hunt();
            System.out.println(mutation + ": "
                    + failure.map(text -> "caught, " + text.lines().findFirst().orElse(""))
                            .orElse("SURVIVED"));
            allCaught &= failure.isPresent();
        }
        return allCaught;
    }
}
