package io.keelson.e2e.bench;

import java.util.List;
import java.util.Locale;

/// The eight fio jobs.
enum Job {
    A("4K write + flush, depth 1", "--rw=randwrite", "--bs=4k", "--iodepth=1", "--fsync=1"),
    B("4K writes, depth 32, flush each 32", "--rw=randwrite", "--bs=4k", "--iodepth=32"),
    C("4K writes, depth 32", "--rw=randwrite", "--bs=4k", "--iodepth=32"),
    D("4K reads, depth 32", "--rw=randread", "--bs=4k", "--iodepth=32"),
    E("4K reads, depth 1", "--rw=randread", "--bs=4k", "--iodepth=1"),
    F("1M writes, depth 8", "--rw=write", "--bs=1m", "--iodepth=8"),
    G("1M reads, depth 8", "--rw=read", "--bs=1m", "--iodepth=8"),
    H("70/30 mix, depth 16", "--rw=randrw", "--rwmixread=70", "--bs=4k", "--iodepth=16");

    private final String description;

    @SuppressWarnings("ImmutableEnumChecker") // List.of gives an immutable list.
    private final List<String> options;

    Job(String description, String... options) {
        this.description = description;
        this.options = List.of(options);
    }

    String letter() {
        return name().toLowerCase(Locale.ROOT);
    }

    String title() {
        return "%s %s (%s)".formatted(letter(), description, isSequential() ? "MiB/s" : "IOPS");
    }

    List<String> options() {
        return options;
    }

    boolean isSequential() {
        return this == F || this == G;
    }

    boolean writes() {
        return this != D && this != E && this != G;
    }
}
