#pragma once

#include "executor/passes/graph.h"

namespace hedgerow {

// Spells `leaky_relu` and its gradient in operators that have kernels for a GPU.
void ExpandForGpu(Graph& graph);

}  // namespace hedgerow
