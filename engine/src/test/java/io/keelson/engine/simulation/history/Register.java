package io.keelson.engine.simulation.history;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/// Searches for an order of the requests to one cell that explains their answers and respects real time.
///
/// It walks through the sends and answers, keeping every state that the cell could be in. A request is put in order
/// no earlier than an answer forces it to be, so the states stay few.
final class Register {
    /// @param ordered one bit for each open request that has taken effect
    private record State(int value, long ordered) {}

    private final int cell;
    private final List<Request> open = new ArrayList<>();
    private Set<State> states = new HashSet<>();

    Register(int cell, Set<Integer> initialValues) {
        this.cell = cell;
        initialValues.forEach(value -> states.add(new State(value, 0)));
    }

    /// Takes requests in the order in which they were sent. Returns the first answer that nothing explains.
    Optional<Request> firstImpossible(List<Request> requests) {
        for (Request request : requests) {
            Optional<Request> impossible = answerBefore(request.sent);
            if (impossible.isPresent()) {
                return impossible;
            }
            if (open.size() == Long.SIZE) {
                throw new IllegalStateException("too many requests are open on cell " + cell);
            }
            open.add(request);
        }
        return answerBefore(Request.NEVER);
    }

    /// What the cell may hold once all unanswered writes have either landed or been lost.
    Set<Integer> finalValues() {
        var values = new TreeSet<Integer>();
        for (State state : states) {
            values.add(state.value);
            for (int index = 0; index < open.size(); index++) {
                if (!has(state, index)) {
                    values.add(open.get(index).value(cell));
                }
            }
        }
        return values;
    }

    private Optional<Request> answerBefore(long tick) {
        while (true) {
            Request next = null;
            for (Request request : open) {
                next = request.answered < (next == null ? tick : next.answered) ? request : next;
            }
            if (next == null || !answer(open.indexOf(next))) {
                return Optional.ofNullable(next);
            }
        }
    }

    private boolean answer(int index) {
        var reached = new HashSet<State>();
        var visited = new HashSet<State>();
        states.forEach(state -> explore(withMatchingReads(state), index, visited, reached));
        states = reached;
        open.remove(index);
        return !states.isEmpty();
    }

    private void explore(State state, int answered, Set<State> visited, Set<State> reached) {
        if (has(state, answered)) {
            long below = state.ordered & ((1L << answered) - 1);
            reached.add(new State(state.value, below | ((state.ordered >>> answered >>> 1) << answered)));
        } else if (visited.add(state)) {
            for (int index = 0; index < open.size(); index++) {
                if (open.get(index).write && !has(state, index)) {
                    var next = new State(open.get(index).value(cell), state.ordered | (1L << index));
                    explore(withMatchingReads(next), answered, visited, reached);
                }
            }
        }
    }

    /// A read changes nothing, so it loses nothing by taking effect as soon as it can.
    private State withMatchingReads(State state) {
        long ordered = state.ordered;
        for (int index = 0; index < open.size(); index++) {
            if (!open.get(index).write && open.get(index).value(cell) == state.value) {
                ordered |= 1L << index;
            }
        }
        return new State(state.value, ordered);
    }

    private static boolean has(State state, int index) {
        return (state.ordered & (1L << index)) != 0;
    }
}
