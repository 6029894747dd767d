package io.keelson.authority.step;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/// One part of the planner. It reads a volume and returns what it decides; it changes nothing.
@FunctionalInterface
public interface Step {
    Decision decide(VolumeState volume);

    /// Each step sees the volume as the ones before it have left it.
    static Step inOrder(Step... steps) {
        return volume -> forEach(volume, List.of(steps), (state, step) -> step.decide(state));
    }

    /// The same for one step that decides on several things, such as members that compete for the spare nodes.
    static <T> Decision forEach(VolumeState volume, List<T> items, BiFunction<VolumeState, T, Decision> step) {
        var decided = new ArrayList<Decision>();
        VolumeState state = volume;
        for (T item : items) {
            decided.add(step.apply(state, item));
            state = state.after(decided.getLast());
        }
        return new Decision.All(List.copyOf(decided));
    }
}
