#pragma once

#include <cstdint>

#include "executor/passes/graph.h"

namespace hedgerow {

// Refuses a graph that takes more than `limit` bytes on the host whatever its batches are: for its
// dense parameters, their state and their gradients. The message names the program's operator that
// takes the most, and that one's settings.
void RequireRoomForWeights(const Program& program, const Graph& graph, int64_t limit);

}  // namespace hedgerow
