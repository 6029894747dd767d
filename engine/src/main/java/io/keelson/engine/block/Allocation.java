package io.keelson.engine.block;

import java.util.List;

/// Which blocks of a range hold data: the lengths of runs that are data and hole by turns, data first. The first may
/// be empty, and the runs may end before the range does.
public record Allocation(List<Integer> runBlocks) {}
