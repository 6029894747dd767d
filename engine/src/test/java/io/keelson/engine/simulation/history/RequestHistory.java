package io.keelson.engine.simulation.history;

import io.keelson.engine.simulation.history.Cells.Span;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Every request that clients made, and the check that the answers are linearizable as T4 defines it.
///
/// Each run of an attachment has its own strictly linearizable history, which starts from a state that the run
/// before it can have left. So a superseded attachment may read stale data, but whatever it writes comes before all
/// that its successor does, and a write that it sends after its successor has had an answer must never show.
public final class RequestHistory {
    private final Cells cells;
    private final List<Run> runs = new ArrayList<>();
    private long tick;
    private int lastValue;
    private final TreeSet<Integer> salvages = new TreeSet<>();

    public RequestHistory(Cells cells) {
        this.cells = cells;
    }

    /// @param attachment the place of its attachment among all that the volume has had
    public Run startRun(int attachment) {
        var run = new Run(attachment);
        runs.add(run);
        runs.sort(Comparator.comparingInt(each -> each.attachment));
        return run;
    }

    /// A salvage: this attachment may find in each cell any value that was ever written there.
    public void acceptLossBefore(int attachment) {
        salvages.add(attachment);
    }

    /// Whether a salvage lies between this run and the one before it.
    private boolean followsSalvage(int index) {
        return index > 0
                && !salvages.subSet(runs.get(index - 1).attachment, false, runs.get(index).attachment, true)
                        .isEmpty();
    }

    /// The requests of one attachment in one process.
    public final class Run {
        private final int attachment;
        private final List<Request> requests = new ArrayList<>();
        private long firstAnswer = Request.NEVER;

        private Run(int attachment) {
            this.attachment = attachment;
        }

        /// A write of a value that no other write has.
        public Request write(Span span) {
            return add(new Request(true, span, ++lastValue, ++tick));
        }

        public Request zero(Span span) {
            return add(new Request(true, span, Cells.ZEROS, ++tick));
        }

        public Request read(Span span) {
            return add(new Request(false, span, Cells.ZEROS, ++tick));
        }

        public void answer(Request request, int... seen) {
            request.saw(seen);
            request.answered = ++tick;
            firstAnswer = Math.min(firstAnswer, tick);
        }

        private Request add(Request request) {
            requests.add(request);
            return request;
        }
    }

    /// Describes the first cell whose history no order explains.
    public Optional<String> violation() {
        var byRun = new ArrayList<List<List<Request>>>();
        long fence = Request.NEVER;
        for (int index = runs.size() - 1; index >= 0; index--) {
            byRun.addFirst(byCell(runs.get(index), fence));
            // A salvage fences nobody: the replicas that it gave up on may be serving their attachment still.
            fence = followsSalvage(index) ? Request.NEVER : Math.min(fence, runs.get(index).firstAnswer);
        }
        return IntStream.range(0, cells.all().end())
                .mapToObj(cell ->
                        violation(cell, byRun.stream().map(run -> run.get(cell)).toList()))
                .flatMap(Optional::stream)
                .findFirst();
    }

    private List<List<Request>> byCell(Run run, long fence) {
        List<List<Request>> byCell = Stream.<List<Request>>generate(ArrayList::new)
                .limit(cells.all().end())
                .toList();
        for (Request request : run.requests) {
            boolean counts = request.write ? request.sent < fence : request.answered();
            for (int cell = request.span.first(); counts && cell < request.span.end(); cell++) {
                if (request.value(cell) != Request.UNKNOWN) {
                    byCell.get(cell).add(request);
                }
            }
        }
        return byCell;
    }

    private Optional<String> violation(int cell, List<List<Request>> byRun) {
        Set<Integer> values = Set.of(Cells.ZEROS);

        for (int index = 0; index < byRun.size(); index++) {
            if (followsSalvage(index)) {
                values = everWritten(cell, runs.subList(0, index));
            }
            var register = new Register(cell, values);
            Optional<Request> impossible = register.firstImpossible(byRun.get(index));
            if (impossible.isPresent()) {
                return Optional.of(describe(cell, impossible.get(), byRun));
            }
            values = register.finalValues();
        }
        return Optional.empty();
    }

    private static Set<Integer> everWritten(int cell, List<Run> earlier) {
        var values = new TreeSet<>(Set.of(Cells.ZEROS));
        earlier.stream()
                .flatMap(run -> run.requests.stream())
                .filter(request -> request.write && request.span.first() <= cell && cell < request.span.end())
                .forEach(request -> values.add(request.value(cell)));
        return values;
    }

    private static String describe(int cell, Request impossible, List<List<Request>> byRun) {
        var text = new StringBuilder("no order explains %s in part %d of block %d. Its history:"
                .formatted(impossible.describe(cell), cell % Cells.PER_BLOCK, cell / Cells.PER_BLOCK));
        for (List<Request> requests : byRun) {
            if (!requests.isEmpty()) {
                text.append("\n  ")
                        .append(requests.stream()
                                .map(request -> request.describe(cell))
                                .toList());
            }
        }
        return text.toString();
    }
}
