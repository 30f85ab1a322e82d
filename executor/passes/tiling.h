#pragma once

#include <set>
#include <string>

#include "executor/passes/graph.h"

namespace hedgerow {

struct TilingOptions {
  // Whether several ranks share each batch.
  bool is_shared = false;
  // Matrices whose products must stay as they are.
  std::set<std::string> int8_parameters = {};
};

// The pass `tiling`, for the CPU. Where a run of operators would write tensors far larger than its
// inputs and its result, one operator takes the place of the last, and works on a few rows at a
// time. The others stay, for anything else that reads them. It runs before gradients are added, so
// the tensors in between get none.
void TileOperators(const TilingOptions& options, Graph& graph);

}  // namespace hedgerow
