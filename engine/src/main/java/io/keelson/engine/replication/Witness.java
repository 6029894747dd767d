package io.keelson.engine.replication;

import io.keelson.engine.block.ChunkCopy;
import io.keelson.engine.block.Inspection;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Evidence;
import io.keelson.engine.wire.Inquiry;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/// Answers a primary's inquiries from one store.
///
/// @param ready whether the store may be examined now
record Witness(NodeServices services, Store store, BooleanSupplier ready) {
    private static final Evidence NOT_NOW = new Evidence.NotNow();

    void answer(Inquiry inquiry, Consumer<Evidence> done) {
        if (!ready.getAsBoolean()) {
            done.accept(NOT_NOW);
            return;
        }
        switch (inquiry) {
            case Inquiry.Survey survey ->
                services.rot()
                        .pace(
                                survey.requested(),
                                () -> survey.busy() || services.activity().isRecent(),
                                read -> survey(survey, found -> {
                                    read.accept(found.map(Inspection::readBytes).orElse(0L));
                                    done.accept(evidence(found));
                                }));
            case Inquiry.Fetch(var asOf, var view, var chunk) ->
                store.examiner().inspect(asOf, view, chunk, 1, true, found -> done.accept(evidence(found)));
            case Inquiry.Mend mend -> mend(mend, done);
            case Inquiry.CheckFiles _ ->
                store.examiner().checkFiles(rewritten -> {
                    services.rot()
                            .report(RotFinding.in(
                                    store,
                                    RotFinding.Kind.FILES_REPAIRED,
                                    rewritten.size(),
                                    String.join(", ", rewritten)));
                    done.accept(new Evidence.Mended(rewritten.size()));
                });
            case Inquiry.Condemn(var reason) -> store.examiner().condemn(reason);
        }
    }

    private void survey(Inquiry.Survey survey, Consumer<Optional<Inspection>> done) {
        if (ready.getAsBoolean()) {
            store.examiner()
                    .inspect(survey.asOf(), survey.view(), survey.firstChunk(), Inquiry.MAX_SURVEY_CHUNKS, false, done);
        } else {
            done.accept(Optional.empty());
        }
    }

    private void mend(Inquiry.Mend mend, Consumer<Evidence> done) {
        ChunkCopy good = mend.good();
        long firstBlock = good.index() * store.examiner().chunkBlocks() + Long.numberOfTrailingZeros(good.present());
        store.examiner()
                .mend(
                        mend.asOf(),
                        mend.view(),
                        good,
                        mended -> mended.ifPresentOrElse(
                                count -> {
                                    services.rot()
                                            .report(RotFinding.ofBlocks(
                                                    store,
                                                    RotFinding.Kind.BLOCKS_REPAIRED,
                                                    count,
                                                    mend.view(),
                                                    firstBlock));
                                    done.accept(new Evidence.Mended(count));
                                },
                                () -> done.accept(NOT_NOW)));
    }

    private static Evidence evidence(Optional<Inspection> found) {
        return found.<Evidence>map(Evidence.Inspected::new).orElse(NOT_NOW);
    }
}
