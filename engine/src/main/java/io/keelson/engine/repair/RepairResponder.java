package io.keelson.engine.repair;

import io.keelson.engine.block.Inspection;
import io.keelson.engine.block.RegionCopy;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.RepairResult;
import io.keelson.engine.wire.RepairStep;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/// Carries out a primary's steps of a repair or scrub on one store.
public record RepairResponder(Store store, Pacing pacing, ScrubPacer scrubs, Consumer<RotFinding> onFinding) {
    private static final RepairResult NOT_NOW = new RepairResult.NotNow();

    /// @param ready whether the store may be examined now
    public void answer(RepairStep step, BooleanSupplier ready, Consumer<RepairResult> done) {
        if (!ready.getAsBoolean()) {
            pacing.loop().soon(() -> done.accept(NOT_NOW));
            return;
        }
        switch (step) {
            case RepairStep.Survey survey ->
                scrubs.pace(
                        survey.requested(),
                        () -> survey.busy() || pacing.hasActiveClients(),
                        read -> survey(survey, ready, found -> {
                            read.accept(found.map(Inspection::readBytes).orElse(0L));
                            done.accept(result(found));
                        }));
            case RepairStep.Fetch(var asOf, var view, var region) ->
                store.repair().inspect(asOf, view, region, 1, true, found -> done.accept(result(found)));
            case RepairStep.Mend mend -> mend(mend, done);
            case RepairStep.CheckFiles _ ->
                store.repair().checkFiles(rewritten -> {
                    onFinding.accept(RotFinding.in(
                            store, RotFinding.Kind.FILES_REPAIRED, rewritten.size(), String.join(", ", rewritten)));
                    done.accept(new RepairResult.Mended(rewritten.size()));
                });
            case RepairStep.Condemn(var reason) -> store.repair().condemn(reason);
        }
    }

    private void survey(RepairStep.Survey survey, BooleanSupplier ready, Consumer<Optional<Inspection>> done) {
        if (ready.getAsBoolean()) {
            int count = RepairStep.MAX_SURVEY_REGIONS;
            store.repair().inspect(survey.asOf(), survey.view(), survey.firstRegion(), count, false, done);
        } else {
            done.accept(Optional.empty());
        }
    }

    private void mend(RepairStep.Mend mend, Consumer<RepairResult> done) {
        RegionCopy good = mend.good();
        long firstBlock = store.geometry().firstBlock(good.index()) + Long.numberOfTrailingZeros(good.present());
        IntConsumer report = count -> {
            onFinding.accept(
                    RotFinding.ofBlocks(store, RotFinding.Kind.BLOCKS_REPAIRED, count, mend.view(), firstBlock));
            done.accept(new RepairResult.Mended(count));
        };
        Runnable notNow = () -> done.accept(NOT_NOW);
        store.repair().mend(mend.asOf(), mend.view(), good, mended -> mended.ifPresentOrElse(report, notNow));
    }

    private static RepairResult result(Optional<Inspection> found) {
        return found.<RepairResult>map(RepairResult.Inspected::new).orElse(NOT_NOW);
    }
}
