package io.keelson.engine.simulation.mutation;

import io.keelson.engine.simulation.Simulation;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/// A mistake that the simulator must catch. Where a second guard in the shipped code would hide it, that goes too.
public sealed interface Mutation permits PlannerMutation, ReplicationMutation, StoreMutation {
    int MOST_SEEDS = Integer.getInteger("keelson.mutationSeeds", 20_000);

    String name();

    List<Patch> patches();

    static List<Mutation> all() {
        return Stream.<Mutation[]>of(PlannerMutation.values(), ReplicationMutation.values(), StoreMutation.values())
                .flatMap(Stream::of)
                .toList();
    }

    static Mutation named(String name) {
        return all().stream()
                .filter(mutation -> mutation.name().equals(name))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("There is no mutation " + name + "."));
    }

    /// Runs seeds from 0 on a copy of the code that has this mistake, and returns the first failure.
    default Optional<String> hunt() throws IOException, ReflectiveOperationException {
        Method run = new MutantLoader(patches())
                .loadClass(Simulation.class.getName())
                .getMethod("run", long.class, Consumer.class);
        for (long seed = 0; seed < MOST_SEEDS; seed++) {
            try {
                run.invoke(null, seed, null);
            } catch (InvocationTargetException failure) {
                if (failure.getCause() instanceof AssertionError caught) {
                    return Optional.of(caught.getMessage());
                }
                throw failure;
            }
        }
        return Optional.empty();
    }
}
